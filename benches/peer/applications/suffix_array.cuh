namespace suffix_array {
struct Arguments {
  size_t text_len;
  const uint8_t* text;
  uint32_t* suffixes;
};

struct StartsRun {
  const uint64_t* keys;
  __host__ __device__ uint32_t operator()(int index) const { return index == 0 || keys[index] != keys[index - 1]; }
};

// Ranks start at 1, and 0 stands for the end of the text. A key packs two ranks into as few bits as possible.
VARIANT(suffix_array, 0, "DeviceRadixSort with a bit range")(const Arguments& a) {
  const int count = a.text_len;
  Buffer<uint32_t> ranks(count), sorted_ranks(count), indices(count);
  Buffer<uint64_t> keys(count), sorted_keys(count);
  uint32_t* rank = ranks.data;
  transform_into(rank, count, [] __device__(uint8_t byte) { return byte + 1u; }, a.text);
  fill_with_indices(indices.data, count);
  uint32_t max_rank = 256;
  for (int prefix_len = 1;; prefix_len *= 2) {
    const int rank_bits = count_bits(max_rank);
    tabulate_into(keys.data, count, [=] __device__(int index) {
      return uint64_t(rank[index]) << rank_bits | (index + prefix_len < count ? rank[index + prefix_len] : 0);
    });
    sort_pairs(keys.data, sorted_keys.data, indices.data, a.suffixes, count, 2 * rank_bits);
    RUN_CUB(DeviceScan::InclusiveSum, cuda::make_transform_iterator(cuda::counting_iterator<int>(0), StartsRun{sorted_keys.data}),
            sorted_ranks.data, count);
    max_rank = read_device_value(sorted_ranks.data + count - 1);
    if (max_rank == uint32_t(count)) return;
    for_each_index(count, [a, rank, sorted = sorted_ranks.data] __device__(int index) { rank[a.suffixes[index]] = sorted[index]; });
  }
}
}  // namespace suffix_array
