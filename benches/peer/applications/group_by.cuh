namespace group_by {
struct alignas(16) Aggregate {
  uint32_t count, sum, minimum, maximum;
};

struct Arguments {
  size_t row_count, key_limit;
  const uint32_t *keys, *values;
  uint32_t* group_keys;
  Aggregate* aggregates;
};

struct MakeAggregate {
  __host__ __device__ Aggregate operator()(uint32_t value) const { return {1, value, value, value}; }
};

struct MergeAggregates {
  __host__ __device__ Aggregate operator()(Aggregate a, Aggregate b) const {
    return {a.count + b.count, a.sum + b.sum, cuda::std::min(a.minimum, b.minimum), cuda::std::max(a.maximum, b.maximum)};
  }
};

VARIANT(group_by, 0, "DeviceRadixSort with a bit range and ReduceByKey")(const Arguments& a) {
  const int count = a.row_count;
  Buffer<uint32_t> sorted_keys(count), sorted_values(count);
  sort_pairs(a.keys, sorted_keys.data, a.values, sorted_values.data, count, count_bits(a.key_limit - 1));
  RUN_CUB(DeviceReduce::ReduceByKey, sorted_keys.data, a.group_keys, cuda::make_transform_iterator(sorted_values.data, MakeAggregate{}),
          a.aggregates, get_pinned_result<int>(), MergeAggregates{}, count);
  synchronize();
}
}  // namespace group_by
