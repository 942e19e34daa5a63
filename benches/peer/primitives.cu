#include "common.cuh"
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

// CUB's results stay in a preallocated device buffer.
template <class T> static T* get_device_result() {
  static T* address = reinterpret_cast<T*>(CachingAllocator::allocate(sizeof(T)));
  return address;
}

#define PRIMITIVES(name, T)                                                                                     \
  EXPORT thrust_reduce_##name(size_t n, const T* in, T* result) {                                               \
    *result = thrust::reduce(thrust::device, in, in + n, T{});                                                   \
  }                                                                                                             \
  EXPORT cub_reduce_##name(size_t n, const T* in) {                                                             \
    RUN_CUB(DeviceReduce::Reduce, in, get_device_result<T>(), int(n), ::cuda::std::plus<>{}, T{});              \
    synchronize();                                                                                              \
  }                                                                                                             \
  EXPORT thrust_scan_##name(size_t n, const T* in, T* out) {                                                    \
    thrust::inclusive_scan(thrust::device, in, in + n, out);                                                    \
  }                                                                                                             \
  EXPORT cub_scan_##name(size_t n, const T* in, T* out) {                                                       \
    RUN_CUB(DeviceScan::InclusiveSum, in, out, int(n));                                                         \
    synchronize();                                                                                              \
  }                                                                                                             \
  EXPORT thrust_select_##name(size_t n, const T* in, T* out) {                                                  \
    thrust::copy_if(thrust::device, in, in + n, out, IsSelected{});                                              \
  }                                                                                                             \
  EXPORT cub_select_##name(size_t n, const T* in, T* out) {                                                     \
    RUN_CUB(DeviceSelect::If, in, out, get_device_result<int>(), int(n), IsSelected{});                         \
    synchronize();                                                                                              \
  }

PRIMITIVES(u8, uint8_t)
PRIMITIVES(u32, uint32_t)
PRIMITIVES(u64, uint64_t)
PRIMITIVES(f32, float)
PRIMITIVES(f64, double)
PRIMITIVES(record, Record)

// Writes CUB's scratch bytes for `n` 32-bit elements: reduce, scan and select.
EXPORT cub_primitive_scratch(size_t n, size_t* bytes) {
  const uint32_t* in = nullptr;
  uint32_t* out = nullptr;
  check_status(cub::DeviceReduce::Reduce(nullptr, bytes[0], in, out, int(n), ::cuda::std::plus<>{}, 0u));
  check_status(cub::DeviceScan::InclusiveSum(nullptr, bytes[1], in, out, int(n)));
  check_status(cub::DeviceSelect::If(nullptr, bytes[2], in, out, static_cast<int*>(nullptr), int(n), IsSelected{}));
}

static thrust::host_vector<uint32_t> host_source;
static thrust::device_vector<uint32_t>* device_source;

EXPORT set_transfer_source(size_t n, const uint32_t* host) {
  host_source.assign(host, host + n);
  delete device_source;
  device_source = new thrust::device_vector<uint32_t>(host_source);
}

EXPORT thrust_upload() {
  thrust::device_vector<uint32_t> copy(host_source);
  synchronize();
}

EXPORT thrust_download() { thrust::host_vector<uint32_t> copy(*device_source); }
