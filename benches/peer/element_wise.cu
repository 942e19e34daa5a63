#include "common.cuh"
#include <cub/device/device_transform.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

struct Saxpy {
  __device__ float operator()(float x, float y) const { return 0.5f * x + y; }
};

EXPORT thrust_copy(size_t n, const uint32_t* in, uint32_t* out) { thrust::copy(thrust::device, in, in + n, out); }

EXPORT cub_copy(size_t n, const uint32_t* in, uint32_t* out) {
  check_and_sync(cub::DeviceTransform::Transform(in, out, n, ::cuda::std::identity{}));
}

EXPORT thrust_saxpy(size_t n, const float* x, float* y) { thrust::transform(thrust::device, x, x + n, y, y, Saxpy{}); }

EXPORT cub_saxpy(size_t n, const float* x, float* y) {
  check_and_sync(cub::DeviceTransform::Transform(::cuda::std::make_tuple(x, y), y, n, Saxpy{}));
}
