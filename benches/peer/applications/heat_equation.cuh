namespace heat_equation {
struct Arguments {
  size_t side, step_count;
  const float* initial;
  float* output;
};

__global__ void advance_field(int side, const float* __restrict__ current, float* __restrict__ next) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= side || column >= side) return;
  int index = row * side + column;
  float value = current[index];
  if (row > 0 && column > 0 && row < side - 1 && column < side - 1) {
    value += 0.2f * (current[index - 1] + current[index + 1] + current[index - side] + current[index + side] - 4 * value);
  }
  next[index] = value;
}

VARIANT(heat_equation, 0, "a kernel on a 2-D grid")(const Arguments& a) {
  Buffer<float> other(a.side * a.side);
  const float* current = a.initial;
  for (size_t remaining = a.step_count; remaining > 0; remaining--) {
    float* next = remaining % 2 ? a.output : other.data;
    advance_field<<<dim3((a.side + 127) / 128, (a.side + 3) / 4), dim3(128, 4)>>>(a.side, current, next);
    check_status(cudaGetLastError());
    current = next;
  }
  synchronize();
}
}  // namespace heat_equation
