#include "common.cuh"
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

EXPORT set_printf_buffer(size_t bytes) { check_status(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, bytes)); }

template <class Print>
void print_each(size_t n, const int* values, Print print) {
  thrust::for_each(thrust::device, values, values + n, print);
  check_status(cudaDeviceSynchronize());
  fflush(stdout);
}

EXPORT thrust_print_integers(size_t n, const int* values) {
  print_each(n, values, [] __device__(int v) { printf("Call for value : %d\n", v); });
}

EXPORT thrust_print_floats(size_t n, const int* values) {
  print_each(n, values, [] __device__(int v) { printf("%f %.3e %g\n", v * 0.25, v * 1.5, v / 8.0); });
}

EXPORT thrust_print_mixed(size_t n, const int* values) {
  print_each(n, values, [] __device__(int v) { printf("element %8d is %s: %.2f\n", v, v % 2 ? "odd" : "even", v * 0.25); });
}
