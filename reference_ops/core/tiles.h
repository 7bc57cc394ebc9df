#pragma once

#include <cstdint>

namespace opdiff {

// to[column · to_stride + row] = from[row · from_stride + column], for elements of four bytes.
void transpose_words(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                     int64_t rows, int64_t columns);
// Writes each of `count` such elements twice.
void double_words(const char* from, char* to, int64_t count);

}  // namespace opdiff
