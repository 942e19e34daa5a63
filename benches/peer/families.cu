// The rows of families.rs: CUB where it has the algorithm, else Thrust with `par_nosync` and a caching allocator.
// Thrust's element-wise algorithms forward to `cub::DeviceTransform` or `cub::DeviceFor`.
#include "loops.cuh"
#include "radix_sort.cuh"
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_find.cuh>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_topk.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

namespace families {
CachingAllocator allocator;

auto get_policy() { return thrust::cuda::par_nosync(allocator); }

struct IsOdd {
  __device__ bool operator()(uint32_t v) const { return v & 1; }
};

struct IsEven {
  __device__ bool operator()(uint32_t v) const { return !(v & 1); }
};

struct Halve {
  __host__ __device__ uint32_t operator()(uint32_t v) const { return v >> 1; }
};

struct GetTopByte {
  __host__ __device__ uint8_t operator()(uint32_t v) const { return v >> 24; }
};

struct GetLowestBit {
  __host__ __device__ uint32_t operator()(uint32_t v) const { return v & 1; }
};

struct Equals {
  uint32_t value;
  __device__ bool operator()(uint32_t v) const { return v == value; }
};

// Applies `Operator` to the elements of two arrays at an index.
template <class Operator> struct Combine {
  const uint32_t *left, *right;
  __host__ __device__ uint32_t operator()(int index) const { return Operator{}(left[index], right[index]); }
};

// With a finite `period`, each element has a seed of its own and skips fewer than `period` values.
template <class Engine> struct Draw {
  size_t period;
  __device__ uint32_t operator()(size_t i) const {
    bool is_shared = period == ~size_t(0);
    Engine engine(is_shared ? 9 : 9 + i);
    engine.discard(is_shared ? i : i & (period - 1));
    return engine();
  }
};

using Plus = cuda::std::plus<>;
using Less = cuda::std::less<>;
using Differ = Combine<cuda::std::not_equal_to<>>;
using Indices = cuda::counting_iterator<int>;

// Returns the index of the first match, or `count`. The output type is wider than the offset type, so CUB
// runs its atomic operations in device memory and writes the pinned result once.
template <class Input, class Predicate> size_t find_index(Input input, int count, Predicate predicate) {
  RUN_CUB(DeviceFind::FindIf, input, get_pinned_result<size_t>(), predicate, count);
  return wait_for_result<size_t>();
}

template <class Sum, class Input, class Function> Sum sum_transformed(Input input, int count, Function function) {
  RUN_CUB(DeviceReduce::TransformReduce, input, get_pinned_result<Sum>(), count, Plus{}, function, Sum(0));
  return wait_for_result<Sum>();
}

// Returns the minimum's index, plus twice the maximum's index if `includes_maximum`.
size_t find_extrema(const uint32_t* keys, int count, bool includes_maximum) {
  Buffer<uint32_t> extrema(2);
  int64_t* indices = get_pinned_result<int64_t>();
  if (includes_maximum) RUN_CUB(DeviceReduce::ArgMinMax, keys, extrema.data, indices, extrema.data + 1, indices + 1, count);
  else RUN_CUB(DeviceReduce::ArgMin, keys, extrema.data, indices, count);
  synchronize();
  return indices[0] + (includes_maximum ? 2 * indices[1] : 0);
}

void sort_descending(const uint32_t* keys, uint32_t* sorted_keys, int count) {
  RUN_CUB(DeviceRadixSort::SortKeysDescending, keys, sorted_keys, count);
}

void sort_packed_pairs(uint32_t* first, uint32_t* second, int count) {
  Buffer<uint64_t> keys(count), sorted_keys(count);
  transform_into(keys.data, count, [] __device__(uint32_t high, uint32_t low) { return uint64_t(high) << 32 | low; }, first, second);
  sort_keys(keys.data, sorted_keys.data, count);
  for_each_index(count, [first, second, sorted = sorted_keys.data] __device__(int index) {
    uint64_t key = sorted[index];
    first[index] = key >> 32, second[index] = uint32_t(key);
  });
}

void argsort(const uint32_t* keys, uint32_t* sorted_indices, int count) {
  Buffer<uint32_t> indices(count), sorted_keys(count);
  fill_with_indices(indices.data, count);
  sort_pairs(keys, sorted_keys.data, indices.data, sorted_indices, count);
}

constexpr int top_count = 100;

void select_top_keys(const uint32_t* keys, uint32_t* output, int count) {
  namespace execution = cuda::execution;
  auto requirements = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
  Buffer<uint32_t> top(top_count);
  RUN_CUB(DeviceTopK::MaxKeys, keys, top.data, count, top_count, cuda::std::execution::env{requirements});
  sort_descending(top.data, output, top_count);
}

void select_top_keys_by_sorting(const uint32_t* keys, uint32_t* output, int count) {
  Buffer<uint32_t> sorted(count);
  sort_descending(keys, sorted.data, count);
  check_status(cudaMemcpyAsync(output, sorted.data, top_count * sizeof(uint32_t), cudaMemcpyDeviceToDevice));
}

// The arrays are those of `Inputs` in families.rs, and then the two outputs, which start as copies of `a` and `b`.
struct Arguments {
  size_t count;
  const uint32_t *a, *b, *keys, *low, *high, *permutation;
  uint32_t *out, *out2;
  size_t* result;
};

#define FAMILY_VARIANT(name, index, label, ...)                                                                       \
  VARIANT(family_##name, index, label)(const Arguments& arguments) {                                                  \
    [[maybe_unused]] const uint32_t *a = arguments.a, *b = arguments.b, *keys = arguments.keys, *low = arguments.low, \
                                    *high = arguments.high, *permutation = arguments.permutation;                     \
    [[maybe_unused]] uint32_t *out = arguments.out, *out2 = arguments.out2;                                           \
    [[maybe_unused]] size_t* result = arguments.result;                                                               \
    const int n = arguments.count;                                                                                    \
    __VA_ARGS__;                                                                                                      \
  }

// A row whose statement only enqueues work.
#define FAMILY(name, label, ...) FAMILY_VARIANT(name, 0, label, __VA_ARGS__; synchronize())
// A row whose expression synchronizes and returns the result.
#define QUERY(name, label, ...) FAMILY_VARIANT(name, 0, label, *result = __VA_ARGS__)
// Rows that call one Thrust function.
#define THRUST_ROW(name, function, ...) FAMILY(name, "thrust::" #function, thrust::function(get_policy(), __VA_ARGS__))
#define SET_ROW(name) \
  FAMILY(name, "thrust::" #name, *result = thrust::name(get_policy(), low, low + n / 2, high, high + n / 2, out) - out)
// Rows that call one CUB function. That of `COUNT_ROW` writes an output length to `COUNT`.
#define CUB_ROW(name, function, ...) FAMILY(name, #function, RUN_CUB(function, __VA_ARGS__))
#define COUNT_ROW(name, function, ...) FAMILY_VARIANT(name, 0, #function, RUN_CUB(function, __VA_ARGS__); *result = wait_for_result<int>())
#define COUNT get_pinned_result<int>()

THRUST_ROW(transform_if, transform_if, a, a + n, out, Halve{}, IsOdd{})
CUB_ROW(adjacent_difference, DeviceAdjacentDifference::SubtractLeftCopy, a, out, n, cuda::std::minus<>{})
THRUST_ROW(sequence, sequence, out, out + n, 5u, 3u)
THRUST_ROW(fill, fill, out, out + n, 7u)
THRUST_ROW(replace_if, replace_if, out, out + n, IsOdd{}, 0u)
THRUST_ROW(gather, gather, permutation, permutation + n, a, out)
THRUST_ROW(scatter, scatter, a, a + n, permutation, out)
THRUST_ROW(swap_ranges, swap_ranges, out, out + n, out2)
THRUST_ROW(reverse, reverse, out, out + n)
THRUST_ROW(reverse_copy, reverse_copy, a, a + n, out)
THRUST_ROW(shuffle_copy, shuffle_copy, a, a + n, out, thrust::minstd_rand())
QUERY(transform_reduce, "DeviceReduce::TransformReduce", sum_transformed<size_t>(a, n, Halve{}))
QUERY(inner_product, "DeviceReduce::TransformReduce", sum_transformed<uint32_t>(Indices(0), n, Combine<cuda::std::multiplies<>>{a, b}))
QUERY(count_if, "DeviceReduce::TransformReduce", sum_transformed<uint32_t>(a, n, GetLowestBit{}))
QUERY(min_element, "DeviceReduce::ArgMin", find_extrema(a, n, false))
QUERY(minmax_element, "DeviceReduce::ArgMinMax", find_extrema(keys, n, true))
QUERY(equal, "DeviceFind::FindIf", find_index(Indices(0), n, Differ{a, a}) == size_t(n))
QUERY(find_early, "DeviceFind::FindIf", find_index(keys, n, Equals{9}))
QUERY(find_nowhere, "DeviceFind::FindIf", find_index(keys, n, Equals{~0u}))
QUERY(is_sorted, "DeviceFind::FindIf", find_index(Indices(0), n / 2 - 1, Combine<Less>{low + 1, low}) == size_t(n / 2 - 1))
COUNT_ROW(lower_bound, DeviceFind::LowerBound, low, n / 2, cuda::counting_iterator<uint32_t>(n / 4), 1, COUNT, Less{})
CUB_ROW(lower_bounds, DeviceFind::LowerBound, low, n / 2, permutation, n, out, Less{})
CUB_ROW(transform_exclusive_scan, DeviceScan::ExclusiveScan, cuda::make_transform_iterator(a, Halve{}), out, Plus{}, 5u, n)
CUB_ROW(inclusive_scan_by_key, DeviceScan::InclusiveSumByKey, keys, a, out, n)
CUB_ROW(exclusive_scan_by_key, DeviceScan::ExclusiveScanByKey, keys, a, out, Plus{}, 5u, n)
COUNT_ROW(reduce_by_key, DeviceReduce::ReduceByKey, keys, out, a, out2, COUNT, Plus{}, n)
COUNT_ROW(run_length_encode, DeviceRunLengthEncode::Encode, keys, out, out2, COUNT, n)
COUNT_ROW(copy_if_stencil, DeviceSelect::FlaggedIf, a, b, out, COUNT, n, IsOdd{})
COUNT_ROW(remove_if, DeviceSelect::If, out, COUNT, n, IsEven{})
COUNT_ROW(unique_copy, DeviceSelect::Unique, keys, out, COUNT, n)
COUNT_ROW(unique_by_key_copy, DeviceSelect::UniqueByKey, keys, a, out, out2, COUNT, n)
QUERY(unique_count, "DeviceReduce::TransformReduce", 1 + sum_transformed<uint32_t>(Indices(0), n - 1, Differ{keys, keys + 1}))
FAMILY(stable_partition, "thrust::stable_partition", *result = thrust::stable_partition(get_policy(), out, out + n, IsOdd{}) - out)
COUNT_ROW(partition_copy, DevicePartition::If, a, out, out2, cuda::discard_iterator{}, COUNT, n, IsOdd{}, IsEven{})
FAMILY_VARIANT(partition_copy, 1, "thrust::stable_partition_copy",
               *result = thrust::stable_partition_copy(get_policy(), a, a + n, out, out2, IsOdd{}).first - out; synchronize())
FAMILY(sort_descending, "DeviceRadixSort", sort_descending(a, out, n))
FAMILY(sort_by_key, "DeviceRadixSort", sort_pairs(a, out, b, out2, n))
FAMILY(sort_zipped, "DeviceRadixSort of packed keys", sort_packed_pairs(out, out2, n))
FAMILY_VARIANT(sort_zipped, 1, "thrust::stable_sort",
               thrust::stable_sort(get_policy(), thrust::make_zip_iterator(out, out2), thrust::make_zip_iterator(out + n, out2 + n)); synchronize())
CUB_ROW(merge, DeviceMerge::MergeKeys, low, n / 2, high, n / 2, out)
CUB_ROW(merge_by_key, DeviceMerge::MergePairs, low, a, n / 2, high, b, n / 2, out, out2)
SET_ROW(set_union)
SET_ROW(set_intersection)
SET_ROW(set_difference)
SET_ROW(set_symmetric_difference)
FAMILY(set_union_by_key, "thrust::set_union_by_key",
       *result = thrust::set_union_by_key(get_policy(), low, low + n / 2, high, high + n / 2, a, b, out, out2).first - out)
CUB_ROW(histogram, DeviceHistogram::HistogramEven, cuda::make_transform_iterator(a, GetTopByte{}), out, 257, 0, 256, n)
FAMILY(argsort, "DeviceRadixSort", argsort(a, out, n))
FAMILY(top_k, "DeviceTopK and DeviceRadixSort", select_top_keys(a, out, n))
FAMILY_VARIANT(top_k, 1, "DeviceRadixSort", select_top_keys_by_sorting(a, out, n); synchronize())
THRUST_ROW(minstd_rand, tabulate, out, out + n, Draw<thrust::minstd_rand>{~size_t(0)})
THRUST_ROW(taus88, tabulate, out, out + n, Draw<thrust::taus88>{8})
THRUST_ROW(ranlux48, tabulate, out, out + n, Draw<thrust::ranlux48>{8})
}  // namespace families
