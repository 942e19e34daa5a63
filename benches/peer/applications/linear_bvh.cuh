namespace linear_bvh {
struct alignas(8) Box {
  float low[3], high[3];
};

// `nodes` has the `leaf_count - 1` internal nodes, and then the leaves in Morton order.
struct Arguments {
  size_t leaf_count;
  const Box* boxes;
  Box* nodes;
};

__device__ uint32_t spread_bits(uint32_t bits) {
  bits = (bits | bits << 16) & 0x030000ff;
  bits = (bits | bits << 8) & 0x0300f00f;
  bits = (bits | bits << 4) & 0x030c30c3;
  return (bits | bits << 2) & 0x09249249;
}

// Returns the length of the common prefix of two leaves' keys, or -1 if `other` is out of bounds.
__device__ int measure_prefix(const uint32_t* codes, int count, int leaf, int other) {
  if (other < 0 || other >= count) return -1;
  return __clzll(uint64_t(codes[leaf] ^ codes[other]) << 32 | uint32_t(leaf ^ other));
}

VARIANT(linear_bvh, 0, "DeviceRadixSort of 30 bits")(const Arguments& a) {
  const int count = a.leaf_count;
  Buffer<uint32_t> codes(count), sorted_codes(count), indices(count), order(count), parents(2 * count - 1), visit_counts(count - 1);
  Buffer<uint2> child_pairs(count - 1);
  uint32_t *parent = parents.data, *visits = visit_counts.data;
  uint2* children = child_pairs.data;
  for_each_index(count, [a, code = codes.data, original = indices.data] __device__(int index) {
    Box box = a.boxes[index];
    uint32_t bits = 0;
    for (int axis = 0; axis < 3; axis++) bits |= spread_bits(uint32_t((box.low[axis] + box.high[axis]) * 512) & 1023) << axis;
    code[index] = bits, original[index] = index;
  });
  sort_pairs(codes.data, sorted_codes.data, indices.data, order.data, count, 30);
  for_each_index(count - 1, [count, parent, visits, children, keys = sorted_codes.data] __device__(int node) {
    int direction = measure_prefix(keys, count, node, node + 1) > measure_prefix(keys, count, node, node - 1) ? 1 : -1;
    int outer_prefix = measure_prefix(keys, count, node, node - direction), limit = 2, length = 0, offset = 0;
    while (measure_prefix(keys, count, node, node + limit * direction) > outer_prefix) limit *= 2;
    for (int step = limit / 2; step > 0; step /= 2) {
      if (measure_prefix(keys, count, node, node + (length + step) * direction) > outer_prefix) length += step;
    }
    int end = node + length * direction, node_prefix = measure_prefix(keys, count, node, end);
    for (int step = limit / 2; step > 0; step /= 2) {
      if (measure_prefix(keys, count, node, node + (offset + step) * direction) > node_prefix) offset += step;
    }
    int split = node + offset * direction + min(direction, 0);
    uint32_t left = split + (split == min(node, end) ? count - 1 : 0);
    uint32_t right = split + 1 + (split + 1 == max(node, end) ? count - 1 : 0);
    children[node] = {left, right}, parent[left] = node, parent[right] = node, visits[node] = 0;
  });
  // The second thread to arrive at a node computes its box.
  for_each_index(count, [a, count, parent, visits, children, original = order.data] __device__(int leaf) {
    uint32_t node = count - 1 + leaf;
    a.nodes[node] = a.boxes[original[leaf]];
    while (node != 0) {
      node = parent[node];
      if (cuda::atomic_ref<uint32_t, cuda::thread_scope_device>(visits[node]).fetch_add(1, cuda::memory_order_acq_rel) == 0) return;
      uint2 pair = children[node];
      Box box = a.nodes[pair.x], other = a.nodes[pair.y];
      for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = fminf(box.low[axis], other.low[axis]), box.high[axis] = fmaxf(box.high[axis], other.high[axis]);
      }
      a.nodes[node] = box;
    }
  });
  synchronize();
}
}  // namespace linear_bvh
