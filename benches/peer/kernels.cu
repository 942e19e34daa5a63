// The same kernels as in kernels.rs.
#include "common.cuh"
#include <cub/block/block_reduce.cuh>
#include <cuda.h>

__global__ void transpose(size_t side, const float* in, float* out) {
  __shared__ float tile[32][33];
  size_t left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x, y = threadIdx.y;
  size_t from = (top + y) * side + left + x, to = (left + y) * side + top + x, n = side * side;
  float values[4];
  for (size_t step = 0; step < 4; step++) values[step] = from + 8 * step * side < n ? in[from + 8 * step * side] : 0;
  for (size_t step = 0; step < 4; step++) tile[y + 8 * step][x] = values[step];
  __syncthreads();
  for (size_t step = 0; step < 4; step++) {
    if (to + 8 * step * side < n && top + x < side) out[to + 8 * step * side] = tile[x][y + 8 * step];
  }
}

EXPORT cuda_transpose(size_t side, const float* in, float* out) {
  unsigned tiles = (side + 31) / 32;
  transpose<<<dim3(tiles, tiles), dim3(32, 8)>>>(side, in, out);
  check_and_sync(cudaGetLastError());
}

__global__ void block_sums(size_t n, const uint32_t* in, uint32_t* out) {
  using Reduce = cub::BlockReduce<uint32_t, 256>;
  __shared__ Reduce::TempStorage storage;
  uint32_t sum = 0;
  for (size_t round = 0; round < 16; round++) {
    size_t i = (blockIdx.x * 16 + round) * 256 + threadIdx.x;
    if (i < n) sum += in[i];
  }
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

EXPORT cuda_block_sums(size_t n, const uint32_t* in, uint32_t* out) {
  block_sums<<<(n + 4095) / 4096, 256>>>(n, in, out);
  check_and_sync(cudaGetLastError());
}

__global__ void empty_kernel() {}

// Calls cuLaunchKernel directly, bypassing the runtime API, and does not synchronize.
EXPORT driver_launches(size_t count) {
  static cudaFunction_t function;
  static cudaStream_t stream;
  static decltype(&cuLaunchKernel) launch;
  if (!launch) {
    check_status(cudaGetFuncBySymbol(&function, (void*)empty_kernel));
    check_status(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_status(cudaGetDriverEntryPointByVersion("cuLaunchKernel", (void**)&launch, 12000, cudaEnableDefault));
  }
  for (size_t i = 0; i < count; i++) {
    if (launch(function, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr) != CUDA_SUCCESS) check_status(cudaErrorLaunchFailure);
  }
}

EXPORT wait_for_device() { check_status(cudaDeviceSynchronize()); }
