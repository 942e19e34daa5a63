// Enqueues element-wise kernels over the indices `0..count`.
#pragma once
#include "common.cuh"
#include <cub/device/device_for.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>
#include <cuda/iterator>

template <class Body> void for_each_index(int count, Body body) { check_status(cub::DeviceFor::Bulk(count, body)); }

// Sets `output[index]` to `function(inputs[index]...)`.
template <class T, class Function, class... Inputs> void transform_into(T* output, int count, Function function, Inputs... inputs) {
  check_status(cub::DeviceTransform::Transform(cuda::std::make_tuple(inputs...), output, count, cuda::proclaim_return_type<T>(function)));
}

// Sets `output[index]` to `function(index)`.
template <class T, class Function> void tabulate_into(T* output, int count, Function function) {
  transform_into(output, count, function, cuda::counting_iterator<int>(0));
}

inline void fill_with_indices(uint32_t* output, int count) {
  check_status(cub::DeviceTransform::Transform(cuda::counting_iterator<uint32_t>(0), output, count, cuda::std::identity{}));
}

// Returns the number of elements of the sorted array `keys` that are less than `value`.
template <class Key> __device__ int find_lower_bound(const Key* keys, int count, Key value) {
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (keys[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
