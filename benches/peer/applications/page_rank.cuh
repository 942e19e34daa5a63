namespace page_rank {
// The edges are grouped by destination, and every vertex has an incoming edge.
struct Arguments {
  size_t vertex_count, edge_count, iteration_count;
  const uint32_t *offsets, *sources, *destinations, *out_degrees;
  float* ranks;
};

void compute_ranks(const Arguments& a, bool reduces_by_key) {
  const int count = a.vertex_count;
  Buffer<float> contributions(count), sums(count);
  Buffer<int> run_count(1);
  auto incoming = make_gather_iterator<float>(contributions.data, a.sources);
  check_status(cub::DeviceTransform::Fill(sums.data, count, 1.0f));
  for (size_t iteration = 0; iteration < a.iteration_count; iteration++) {
    transform_into(contributions.data, count, [] __device__(float sum, uint32_t degree) { return (0.15f + 0.85f * sum) / degree; },
                   sums.data, a.out_degrees);
    if (reduces_by_key) {
      RUN_CUB(DeviceReduce::ReduceByKey, a.destinations, cuda::discard_iterator{}, incoming, sums.data, run_count.data,
              cuda::std::plus<>{}, int(a.edge_count));
    } else {
      RUN_CUB(DeviceSegmentedReduce::Sum, incoming, sums.data, count, a.offsets, a.offsets + 1);
    }
  }
  transform_into(a.ranks, count, [] __device__(float sum) { return 0.15f + 0.85f * sum; }, sums.data);
  synchronize();
}

VARIANT(page_rank, 0, "DeviceSegmentedReduce")(const Arguments& a) { compute_ranks(a, false); }
VARIANT(page_rank, 1, "DeviceReduce::ReduceByKey")(const Arguments& a) { compute_ranks(a, true); }
}  // namespace page_rank
