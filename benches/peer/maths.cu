#include "common.cuh"
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

// The same loop as in maths.rs.
#define MATHS(name, expression)                                                  \
  EXPORT nvcc_##name(size_t n, const float* in, float* out) {                    \
    thrust::transform(thrust::device, in, in + n, out, [] __device__(float x) {  \
      float sum = 0;                                                             \
      for (int step = 0; step < 1000; step++, x += 0.001f) sum += expression;    \
      return sum;                                                                \
    });                                                                          \
  }

MATHS(sin, sinf(x))
MATHS(cos, cosf(x))
MATHS(exp, expf(x))
MATHS(ln, logf(x))
MATHS(powf, powf(x, x))
MATHS(tanh, tanhf(x))
