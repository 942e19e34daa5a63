#include "radix_sort.cuh"
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

// Not `less`, which Thrust would turn into a radix sort.
struct Ascending {
  template <class T> __device__ bool operator()(const T& a, const T& b) const { return a < b; }
};

template <class Key> void sort_keys(const Key* keys, Key* sorted_keys, int count, int end_bit) {
  RUN_CUB(DeviceRadixSort::SortKeys, keys, sorted_keys, count, 0, end_bit);
}

template <class Key>
void sort_pairs(const Key* keys, Key* sorted_keys, const uint32_t* values, uint32_t* sorted_values, int count, int end_bit) {
  RUN_CUB(DeviceRadixSort::SortPairs, keys, sorted_keys, values, sorted_values, count, 0, end_bit);
}

template void sort_keys(const uint32_t*, uint32_t*, int, int);
template void sort_keys(const uint64_t*, uint64_t*, int, int);
template void sort_pairs(const uint32_t*, uint32_t*, const uint32_t*, uint32_t*, int, int);
template void sort_pairs(const uint64_t*, uint64_t*, const uint32_t*, uint32_t*, int, int);

// CUB's radix sorts write to `out`. All the others work in place.
#define RADIX_SORT(name, T)                                                                             \
  EXPORT thrust_sort_##name(size_t n, T* keys) { thrust::stable_sort(thrust::device, keys, keys + n); } \
  EXPORT cub_sort_##name(size_t n, T* keys, T* out) {                                                   \
    sort_keys(keys, out, n);                                                                            \
    synchronize();                                                                                      \
  }

#define MERGE_SORT(name, T)                                              \
  EXPORT thrust_sort_by_##name(size_t n, T* keys) {                      \
    thrust::stable_sort(thrust::device, keys, keys + n, Ascending{});    \
  }                                                                      \
  EXPORT cub_sort_by_##name(size_t n, T* keys) {                         \
    RUN_CUB(DeviceMergeSort::StableSortKeys, keys, int(n), Ascending{}); \
    synchronize();                                                       \
  }

RADIX_SORT(u8, uint8_t)
RADIX_SORT(u32, uint32_t)
RADIX_SORT(u64, uint64_t)
RADIX_SORT(f32, float)
MERGE_SORT(u32, uint32_t)
MERGE_SORT(u64, uint64_t)
MERGE_SORT(record, Record)

// The values follow the `n` keys.
EXPORT thrust_sort_pairs(size_t n, uint32_t* keys) { thrust::stable_sort_by_key(thrust::device, keys, keys + n, keys + n); }

EXPORT cub_sort_pairs(size_t n, uint32_t* keys, uint32_t* out) {
  sort_pairs(keys, out, keys + n, out + n, n);
  synchronize();
}

// Writes CUB's scratch bytes for `n` 32-bit keys: radix sort and merge sort.
EXPORT cub_sort_scratch(size_t n, size_t* bytes) {
  cub::DoubleBuffer<uint32_t> keys;
  check_status(cub::DeviceRadixSort::SortKeys(nullptr, bytes[0], keys, int(n)));
  bytes[0] += n * sizeof(uint32_t);
  check_status(cub::DeviceMergeSort::StableSortKeys(nullptr, bytes[1], keys.Current(), int(n), Ascending{}));
}
