// The rows of distributions.rs. Each `struct` of arguments has the layout of the array that the row passes.
#include "loops.cuh"
#include "radix_sort.cuh"
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>

// No segment is empty. `segment_ids` has the segment index of each value.
struct Segments {
  size_t count, segment_count;
  const uint32_t *values, *offsets, *segment_ids;
  uint32_t* output;
};

VARIANT(segmented_reduce, 0, "DeviceSegmentedReduce")(const Segments& a) {
  RUN_CUB(DeviceSegmentedReduce::Sum, a.values, a.output, a.segment_count, a.offsets, a.offsets + 1);
  synchronize();
}

VARIANT(segmented_reduce, 1, "DeviceReduce::ReduceByKey")(const Segments& a) {
  Buffer<int> run_count(1);
  RUN_CUB(DeviceReduce::ReduceByKey, a.segment_ids, cuda::discard_iterator{}, a.values, a.output, run_count.data,
          cuda::std::plus<>{}, int(a.count));
  synchronize();
}

VARIANT(segmented_scan, 0, "DeviceSegmentedScan")(const Segments& a) {
  RUN_CUB(DeviceSegmentedScan::InclusiveSegmentedSum, a.values, a.output, a.offsets, a.offsets + 1, int64_t(a.segment_count));
  synchronize();
}

VARIANT(segmented_scan, 1, "DeviceScan::InclusiveSumByKey")(const Segments& a) {
  RUN_CUB(DeviceScan::InclusiveSumByKey, a.segment_ids, a.values, a.output, int(a.count));
  synchronize();
}

VARIANT(segmented_sort, 0, "DeviceSegmentedSort")(const Segments& a) {
  RUN_CUB(DeviceSegmentedSort::StableSortKeys, a.values, a.output, a.count, a.segment_count, a.offsets, a.offsets + 1);
  synchronize();
}

VARIANT(segmented_sort, 1, "DeviceRadixSort of segment and key")(const Segments& a) {
  Buffer<uint64_t> keys(a.count), sorted_keys(a.count);
  transform_into(keys.data, a.count, [] __device__(uint32_t segment, uint32_t value) { return uint64_t(segment) << 32 | value; },
                 a.segment_ids, a.values);
  sort_keys(keys.data, sorted_keys.data, a.count, 32 + count_bits(a.segment_count - 1));
  transform_into(a.output, a.count, [] __device__(uint64_t key) { return uint32_t(key); }, sorted_keys.data);
  synchronize();
}

// Every sample is less than `bin_count`.
struct Samples {
  size_t count, bin_count;
  const uint32_t* samples;
  uint32_t* histogram;
};

VARIANT(histogram, 0, "DeviceHistogram")(const Samples& a) {
  RUN_CUB(DeviceHistogram::HistogramEven, a.samples, a.histogram, int(a.bin_count + 1), 0u, uint32_t(a.bin_count), int(a.count));
  synchronize();
}

VARIANT(histogram, 1, "DeviceFor with atomicAdd")(const Samples& a) {
  check_status(cudaMemsetAsync(a.histogram, 0, a.bin_count * sizeof(uint32_t)));
  for_each_index(a.count, [a] __device__(int index) { atomicAdd(a.histogram + a.samples[index], 1u); });
  synchronize();
}

VARIANT(histogram, 2, "DeviceRadixSort and binary searches")(const Samples& a) {
  Buffer<uint32_t> sorted(a.count);
  sort_keys(a.samples, sorted.data, a.count, count_bits(a.bin_count - 1));
  for_each_index(a.bin_count, [a, keys = sorted.data] __device__(int bin) {
    a.histogram[bin] = find_lower_bound(keys, a.count, uint32_t(bin + 1)) - find_lower_bound(keys, a.count, uint32_t(bin));
  });
  synchronize();
}

template <class Key> struct Keys {
  size_t count, bit_count;
  const Key* keys;
  Key* sorted_keys;
  const uint32_t* values;
  uint32_t* sorted_values;
};

struct alignas(16) KeyedRecord {
  uint64_t key, payload;
};

struct KeyDecomposer {
  __host__ __device__ cuda::std::tuple<uint64_t&> operator()(KeyedRecord& record) const { return {record.key}; }
};

VARIANT(sort_keys, 0, "DeviceRadixSort with a bit range")(const Keys<uint64_t>& a) {
  sort_keys(a.keys, a.sorted_keys, a.count, a.bit_count);
  synchronize();
}

VARIANT(sort_pairs, 0, "DeviceRadixSort with a bit range")(const Keys<uint64_t>& a) {
  sort_pairs(a.keys, a.sorted_keys, a.values, a.sorted_values, a.count, a.bit_count);
  synchronize();
}

VARIANT(sort_records, 0, "DeviceRadixSort with a decomposer")(const Keys<KeyedRecord>& a) {
  RUN_CUB(DeviceRadixSort::SortKeys, a.keys, a.sorted_keys, int(a.count), KeyDecomposer{}, 0, int(a.bit_count));
  synchronize();
}
