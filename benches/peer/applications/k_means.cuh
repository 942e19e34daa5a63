namespace k_means {
constexpr int cluster_count = 16;

struct Arguments {
  size_t point_count, iteration_count;
  const float4* points;
  float4* centroids;
};

struct Total {
  float x, y, z, w, count;
  Total() = default;
  __host__ __device__ explicit Total(float4 point) : x(point.x), y(point.y), z(point.z), w(point.w), count(1) {}
  __host__ __device__ Total operator+(Total other) const {
    other.x += x, other.y += y, other.z += z, other.w += w, other.count += count;
    return other;
  }
};

VARIANT(k_means, 0, "DeviceRadixSort of 4 bits and ReduceByKey")(const Arguments& a) {
  const int count = a.point_count;
  Buffer<uint32_t> labels(count), sorted_labels(count), indices(count), order(count), clusters(cluster_count);
  Buffer<Total> totals(cluster_count);
  Buffer<int> run_count(1);
  check_status(cudaMemcpyAsync(a.centroids, a.points, cluster_count * sizeof(float4), cudaMemcpyDeviceToDevice));
  fill_with_indices(indices.data, count);
  for (size_t iteration = 0; iteration < a.iteration_count; iteration++) {
    transform_into(labels.data, count, [centroids = a.centroids] __device__(float4 point) {
      uint32_t nearest = 0;
      float min_distance = INFINITY;
      for (int cluster = 0; cluster < cluster_count; cluster++) {
        float4 centroid = centroids[cluster];
        float x = point.x - centroid.x, y = point.y - centroid.y, z = point.z - centroid.z, w = point.w - centroid.w;
        float distance = x * x + y * y + z * z + w * w;
        if (distance < min_distance) nearest = cluster, min_distance = distance;
      }
      return nearest;
    }, a.points);
    sort_pairs(labels.data, sorted_labels.data, indices.data, order.data, count, count_bits(cluster_count - 1));
    RUN_CUB(DeviceReduce::ReduceByKey, sorted_labels.data, clusters.data, make_gather_iterator<Total>(a.points, order.data),
            totals.data, run_count.data, cuda::std::plus<>{}, count);
    for_each_index(cluster_count, [a, cluster = clusters.data, total = totals.data, end = run_count.data] __device__(int run) {
      if (run >= *end) return;
      Total sum = total[run];
      a.centroids[cluster[run]] = {sum.x / sum.count, sum.y / sum.count, sum.z / sum.count, sum.w / sum.count};
    });
  }
  synchronize();
}
}  // namespace k_means
