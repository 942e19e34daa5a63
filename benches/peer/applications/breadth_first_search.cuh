namespace breadth_first_search {
constexpr uint32_t unvisited = ~0u;

// Every vertex has an outgoing edge.
struct Arguments {
  size_t vertex_count;
  const uint32_t *offsets, *neighbors;
  uint32_t* levels;
};

// One thread for each edge of the frontier. The thread that visits a vertex appends it, with its degree, to the next one.
VARIANT(breadth_first_search, 0, "DeviceScan and an atomic queue")(const Arguments& a) {
  Buffer<uint32_t> queues(2 * a.vertex_count), degrees(2 * a.vertex_count);
  Buffer<int> counter(1);
  uint32_t *frontier = queues.data, *next_frontier = frontier + a.vertex_count;
  uint32_t *ends = degrees.data, *next_degrees = ends + a.vertex_count;
  int* next_len = counter.data;
  for_each_index(a.vertex_count, [=] __device__(int vertex) {
    a.levels[vertex] = vertex == 0 ? 0 : unvisited;
    if (vertex == 0) frontier[0] = 0, ends[0] = a.offsets[1] - a.offsets[0];
  });
  int frontier_len = 1;
  for (uint32_t level = 1; frontier_len > 0; level++) {
    check_status(cudaMemsetAsync(next_len, 0, sizeof(int)));
    scan_in_place(ends, frontier_len);
    for_each_index(read_device_value(ends + frontier_len - 1), [=] __device__(int edge) {
      int index = find_lower_bound(ends, frontier_len, uint32_t(edge + 1));
      uint32_t neighbor = a.neighbors[a.offsets[frontier[index] + 1] - (ends[index] - edge)];
      if (a.levels[neighbor] == unvisited && atomicMin(a.levels + neighbor, level) == unvisited) {
        int slot = atomicAdd(next_len, 1);
        next_frontier[slot] = neighbor, next_degrees[slot] = a.offsets[neighbor + 1] - a.offsets[neighbor];
      }
    });
    frontier_len = read_device_value(next_len);
    std::swap(frontier, next_frontier);
    std::swap(ends, next_degrees);
  }
}
}  // namespace breadth_first_search
