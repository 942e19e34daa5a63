namespace conjugate_gradient {
struct Arguments {
  size_t row_count, iteration_count;
  const uint32_t *offsets, *columns;
  const double *coefficients, *right_side;
  double* solution;
};

struct MultiplyAt {
  const double *left, *right;
  __host__ __device__ double operator()(int index) const { return left[index] * right[index]; }
};

void compute_dot(const double* left, const double* right, double* result, int count) {
  RUN_CUB(DeviceReduce::TransformReduce, cuda::counting_iterator<int>(0), result, count, cuda::std::plus<>{}, MultiplyAt{left, right}, 0.0);
}

// The scalars stay on the device, so the loop never synchronizes.
VARIANT(conjugate_gradient, 0, "DeviceReduce, with scalars on the device")(const Arguments& a) {
  const int count = a.row_count;
  Buffer<double> residuals(count), directions(count), products(count), scalars(3);
  double *residual = residuals.data, *direction = directions.data, *product = products.data;
  double *norm = scalars.data, *next_norm = scalars.data + 1, *curvature = scalars.data + 2;
  for_each_index(count, [=] __device__(int row) {
    residual[row] = direction[row] = a.right_side[row];
    a.solution[row] = 0;
  });
  compute_dot(residual, residual, norm, count);
  for (size_t iteration = 0; iteration < a.iteration_count; iteration++) {
    tabulate_into(product, count, [=] __device__(int row) {
      double sum = 0;
      for (uint32_t entry = a.offsets[row], end = a.offsets[row + 1]; entry < end; entry++) {
        sum += a.coefficients[entry] * direction[a.columns[entry]];
      }
      return sum;
    });
    compute_dot(direction, product, curvature, count);
    for_each_index(count, [=] __device__(int row) {
      double alpha = *norm / *curvature;
      double x = a.solution[row] + alpha * direction[row], r = residual[row] - alpha * product[row];
      a.solution[row] = x, residual[row] = r;
    });
    compute_dot(residual, residual, next_norm, count);
    transform_into(direction, count, [=] __device__(double r, double p) { return r + *next_norm / *norm * p; }, residual, direction);
    std::swap(norm, next_norm);
  }
  synchronize();
}
}  // namespace conjugate_gradient
