// Enqueues `cub::DeviceRadixSort` on bits `0..end_bit`. The kernels are instantiated once, in sorting.cu.
#pragma once
#include "common.cuh"

template <class Key> void sort_keys(const Key* keys, Key* sorted_keys, int count, int end_bit = 8 * sizeof(Key));

template <class Key>
void sort_pairs(const Key* keys, Key* sorted_keys, const uint32_t* values, uint32_t* sorted_values, int count,
                int end_bit = 8 * sizeof(Key));

// Returns the number of bits that represent `max_value`, at least 1.
inline int count_bits(uint64_t max_value) { return 64 - __builtin_clzll(max_value | 1); }
