namespace neighbor_search {
// The coordinates are in `0..side`. The cell size and the search radius are 1.
struct Arguments {
  size_t particle_count, side;
  const float4* particles;
  uint32_t* neighbor_counts;
};

VARIANT(neighbor_search, 0, "DeviceRadixSort with a bit range")(const Arguments& a) {
  const int count = a.particle_count, side = a.side, cell_count = side * side * side;
  Buffer<uint32_t> cells(count), sorted_cells(count), indices(count), order(count), cell_starts(cell_count + 1);
  Buffer<float4> sorted_particles(count);
  for_each_index(count, [a, side, cell = cells.data, original = indices.data] __device__(int index) {
    float4 particle = a.particles[index];
    cell[index] = (int(particle.z) * side + int(particle.y)) * side + int(particle.x), original[index] = index;
  });
  sort_pairs(cells.data, sorted_cells.data, indices.data, order.data, count, count_bits(cell_count - 1));
  transform_into(sorted_particles.data, count, Gather<float4, float4>{a.particles}, order.data);
  tabulate_into(cell_starts.data, cell_count + 1, [count, keys = sorted_cells.data] __device__(int cell) {
    return uint32_t(find_lower_bound(keys, count, uint32_t(cell)));
  });
  for_each_index(count, [a, side, sorted = sorted_particles.data, starts = cell_starts.data, original = order.data] __device__(int index) {
    float4 particle = sorted[index];
    int x = particle.x, y = particle.y, z = particle.z;
    uint32_t neighbor_count = 0;
    for (int layer = max(z - 1, 0); layer < min(z + 2, side); layer++) {
      for (int row = max(y - 1, 0); row < min(y + 2, side); row++) {
        int row_start = (layer * side + row) * side;
        for (uint32_t i = starts[row_start + max(x - 1, 0)], end = starts[row_start + min(x + 2, side)]; i < end; i++) {
          float4 other = sorted[i];
          float dx = other.x - particle.x, dy = other.y - particle.y, dz = other.z - particle.z;
          neighbor_count += dx * dx + dy * dy + dz * dz < 1;
        }
      }
    }
    a.neighbor_counts[original[index]] = neighbor_count;
  });
  synchronize();
}
}  // namespace neighbor_search
