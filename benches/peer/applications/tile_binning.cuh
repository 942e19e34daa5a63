namespace tile_binning {
constexpr int tiles_per_side = 64, tile_count = tiles_per_side * tiles_per_side;

struct alignas(16) Splat {
  float x, y, radius, depth;
};

struct Arguments {
  size_t splat_count;
  const Splat* splats;
  uint32_t *sorted_splats, *tile_starts;
};

// Returns the first and the last tile that a splat overlaps along one axis.
__device__ int2 find_tile_range(float center, float radius) {
  return {min(max(int(center - radius), 0), tiles_per_side - 1), min(int(center + radius), tiles_per_side - 1)};
}

VARIANT(tile_binning, 0, "DeviceRadixSort of 44 bits")(const Arguments& a) {
  const int count = a.splat_count;
  Buffer<uint32_t> ends(count);
  transform_into(ends.data, count, [] __device__(Splat splat) {
    int2 columns = find_tile_range(splat.x, splat.radius), rows = find_tile_range(splat.y, splat.radius);
    return uint32_t((columns.y - columns.x + 1) * (rows.y - rows.x + 1));
  }, a.splats);
  scan_in_place(ends.data, count);
  const int entry_count = read_device_value(ends.data + count - 1);
  Buffer<uint64_t> keys(entry_count), sorted_keys(entry_count);
  Buffer<uint32_t> indices(entry_count);
  for_each_index(count, [a, end = ends.data, key = keys.data, original = indices.data] __device__(int index) {
    Splat splat = a.splats[index];
    int2 columns = find_tile_range(splat.x, splat.radius), rows = find_tile_range(splat.y, splat.radius);
    uint32_t entry = index == 0 ? 0 : end[index - 1];
    for (int row = rows.x; row <= rows.y; row++) {
      for (int column = columns.x; column <= columns.y; column++, entry++) {
        key[entry] = uint64_t(row * tiles_per_side + column) << 32 | __float_as_uint(splat.depth), original[entry] = index;
      }
    }
  });
  sort_pairs(keys.data, sorted_keys.data, indices.data, a.sorted_splats, entry_count, 32 + count_bits(tile_count - 1));
  tabulate_into(a.tile_starts, tile_count + 1, [entry_count, sorted = sorted_keys.data] __device__(int tile) {
    return uint32_t(find_lower_bound(sorted, entry_count, uint64_t(tile) << 32));
  });
  synchronize();
}
}  // namespace tile_binning
