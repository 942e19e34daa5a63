// The applications, each with the same algorithm as its Rust version. Each `Arguments` has the layout of the array
// that the Rust version passes: sizes, inputs, and then outputs.
#include "loops.cuh"
#include "radix_sort.cuh"
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/atomic>
#include <utility>

static void scan_in_place(uint32_t* values, int count) { RUN_CUB(DeviceScan::InclusiveSum, values, values, count); }

// Reads `values[indices[i]]`, and converts it to `Result`.
template <class Result, class T> struct Gather {
  const T* values;
  __host__ __device__ Result operator()(uint32_t index) const { return Result(values[index]); }
};

template <class Result, class T> auto make_gather_iterator(const T* values, const uint32_t* indices) {
  return cuda::make_transform_iterator(indices, Gather<Result, T>{values});
}

#include "applications/breadth_first_search.cuh"
#include "applications/conjugate_gradient.cuh"
#include "applications/group_by.cuh"
#include "applications/heat_equation.cuh"
#include "applications/k_means.cuh"
#include "applications/linear_bvh.cuh"
#include "applications/neighbor_search.cuh"
#include "applications/page_rank.cuh"
#include "applications/suffix_array.cuh"
#include "applications/tile_binning.cuh"
