// Error handling and memory management for the other translation units.
#include "common.cuh"
#include <cuda/version>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

bool is_warm_up = true;
void* scratch = nullptr;
size_t scratch_capacity = 0;
static std::unordered_map<size_t, std::vector<char*>> free_blocks;

void check_status(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void reserve_scratch(size_t bytes) {
  if (scratch && bytes <= scratch_capacity) return;
  check_status(cudaFree(scratch));
  scratch = nullptr, scratch_capacity = 0;
  // The padding keeps the address non-null: CUB interprets a null address as a size query.
  check_status(cudaMalloc(&scratch, bytes + 256));
  scratch_capacity = bytes + 256;
}

char* CachingAllocator::allocate(std::ptrdiff_t bytes) {
  std::vector<char*>& blocks = free_blocks[bytes];
  char* address = nullptr;
  if (blocks.empty()) {
    check_status(cudaMalloc(&address, bytes));
  } else {
    address = blocks.back();
    blocks.pop_back();
  }
  return address;
}

void CachingAllocator::deallocate(char* address, size_t bytes) { free_blocks[bytes].push_back(address); }

void* get_pinned_memory() {
  static void* address = nullptr;
  if (!address) check_status(cudaMallocHost(&address, 256));
  return address;
}

using Function = void(size_t, size_t, size_t, size_t, size_t);

// Calls `function` with five `arguments`. If it throws, sets `*error` to the exception's message.
EXPORT call_function(Function* function, const size_t* arguments, bool is_first_call, const char** error) {
  static std::string message;
  is_warm_up = is_first_call;
  try {
    function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
  } catch (const std::exception& exception) {
    // Resets the last error, which would otherwise fail the next row.
    cudaGetLastError();
    message = exception.what();
    *error = message.c_str();
  }
}

EXPORT get_versions(int* numbers) { numbers[0] = CCCL_VERSION, numbers[1] = CUDART_VERSION; }

EXPORT allocate(size_t bytes, const void* host, void** address) {
  check_status(cudaMalloc(address, bytes));
  check_status(cudaMemcpy(*address, host, bytes, cudaMemcpyHostToDevice));
}

EXPORT release(void* address) { check_status(cudaFree(address)); }
