// Definitions shared by all translation units. Each exported function returns once its result is complete,
// and reports an error by throwing an exception, which `call_function` catches.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cuda_runtime.h>

#define EXPORT extern "C" __attribute__((visibility("default"))) void

// Declares implementation number `index` of the row `name`. The benchmark times all of them and reports the fastest.
#define VARIANT(name, index, label)                                                     \
  extern "C" __attribute__((visibility("default"))) const char name##_##index##_label[] = label; \
  EXPORT name##_##index

// Throws unless `status` is `cudaSuccess`.
void check_status(cudaError_t status);

inline void synchronize() { check_status(cudaStreamSynchronize(nullptr)); }

inline void check_and_sync(cudaError_t status) {
  check_status(status);
  synchronize();
}

// True during the first call of each row, which is not timed.
extern bool is_warm_up;

// CUB's temporary storage. It grows only during warm-up calls.
extern void* scratch;
extern size_t scratch_capacity;
void reserve_scratch(size_t bytes);

// Enqueues a CUB algorithm. A timed call neither queries the size of the temporary storage nor allocates it.
template <class Algorithm> void run_with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  if (is_warm_up) {
    check_status(algorithm(nullptr, bytes));
    reserve_scratch(bytes);
  }
  bytes = scratch_capacity;
  check_status(algorithm(scratch, bytes));
}

#define RUN_CUB(function, ...) \
  run_with_scratch([&](void* storage, size_t& bytes) { return cub::function(storage, bytes, __VA_ARGS__); })

// Caches device memory by size. All work is in one stream, so a block can be reused without synchronization.
struct CachingAllocator {
  using value_type = char;
  static char* allocate(std::ptrdiff_t bytes);
  static void deallocate(char* address, size_t bytes);
};

// An uninitialized device array from the `CachingAllocator`.
template <class T> struct Buffer {
  const size_t bytes;
  T* const data;
  explicit Buffer(size_t count) : bytes(count * sizeof(T)), data(reinterpret_cast<T*>(CachingAllocator::allocate(bytes))) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { CachingAllocator::deallocate(reinterpret_cast<char*>(data), bytes); }
};

// 256 bytes of pinned host memory. A kernel that writes its result there saves a device-to-host copy.
void* get_pinned_memory();

template <class T> T* get_pinned_result() { return static_cast<T*>(get_pinned_memory()); }

// Synchronizes, and returns the value that a kernel wrote to `get_pinned_result<T>()`.
template <class T> T wait_for_result() {
  synchronize();
  return *get_pinned_result<T>();
}

template <class T> T read_device_value(const T* address) {
  check_status(cudaMemcpyAsync(get_pinned_memory(), address, sizeof(T), cudaMemcpyDeviceToHost));
  return wait_for_result<T>();
}

struct Record {
  uint64_t key, rest[2];
  __device__ bool operator<(const Record& other) const { return key < other.key; }
  __host__ __device__ Record operator+(const Record& b) const { return {key + b.key, {rest[0] + b.rest[0], rest[1] + b.rest[1]}}; }
};

struct IsSelected {
  template <class T> __device__ bool operator()(T v) const { return v & 1; }
  __device__ bool operator()(float v) const { return v > 0; }
  __device__ bool operator()(double v) const { return v > 0; }
  __device__ bool operator()(Record v) const { return v.key & 1; }
};
