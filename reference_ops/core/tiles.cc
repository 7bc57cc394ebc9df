#include "reference_ops/core/tiles.h"

#include <array>
#include <cstring>

namespace opdiff {
namespace {

using FourWords = uint32_t __attribute__((vector_size(16)));
constexpr int64_t kWordBytes = 4;
constexpr int64_t kLineWords = 16;

// The strides are in bytes.
inline void transpose_four(const char* from, int64_t from_stride, char* to, int64_t to_stride) {
  std::array<FourWords, 4> rows;
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(FourWords));
  const FourWords upper_left = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const FourWords upper_right = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const FourWords lower_left = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const FourWords lower_right = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  const std::array<FourWords, 4> columns{
      __builtin_shufflevector(upper_left, lower_left, 0, 1, 4, 5),
      __builtin_shufflevector(upper_left, lower_left, 2, 3, 6, 7),
      __builtin_shufflevector(upper_right, lower_right, 0, 1, 4, 5),
      __builtin_shufflevector(upper_right, lower_right, 2, 3, 6, 7)};
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_stride, &columns[i], sizeof(FourWords));
}

// Whole lines of the cache are read and written, since rows a power of two apart evict each other.
void transpose_lines(const char* from, int64_t from_stride, char* to, int64_t to_stride) {
  constexpr int64_t kLineBytes = kLineWords * kWordBytes;
  std::array<char, kLineWords * kLineBytes> block;
  for (int64_t row = 0; row < kLineWords; row += 4) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < kLineWords; column += 4)
      transpose_four(from + row * from_stride + column * kWordBytes, from_stride,
                     &block[column * kLineBytes + row * kWordBytes], kLineBytes);
  }
  for (int64_t line = 0; line < kLineWords; ++line)
    std::memcpy(to + line * to_stride, &block[line * kLineBytes], kLineBytes);
}

}  // namespace

void transpose_words(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                     int64_t rows, int64_t columns) {
  const auto source = [&](int64_t row, int64_t column) {
    return static_cast<const char*>(from) + (row * from_stride + column) * kWordBytes;
  };
  const auto destination = [&](int64_t row, int64_t column) {
    return static_cast<char*>(to) + (column * to_stride + row) * kWordBytes;
  };
  int64_t column = 0;
  for (; rows == kLineWords && column + kLineWords <= columns; column += kLineWords)
    transpose_lines(source(0, column), from_stride * kWordBytes, destination(0, column),
                    to_stride * kWordBytes);
  for (; column + 4 <= columns; column += 4) {
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4)
      transpose_four(source(row, column), from_stride * kWordBytes, destination(row, column),
                     to_stride * kWordBytes);
    for (; row < rows; ++row) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i)
        std::memcpy(destination(row, column + i), source(row, column + i), kWordBytes);
    }
  }
  for (; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(destination(row, column), source(row, column), kWordBytes);
  }
}

void double_words(const char* from, char* to, int64_t count) {
  int64_t k = 0;
  for (; k + 4 <= count; k += 4) {
    FourWords words;
    std::memcpy(&words, from + k * kWordBytes, sizeof words);
    const std::array<FourWords, 2> twice{__builtin_shufflevector(words, words, 0, 0, 1, 1),
                                         __builtin_shufflevector(words, words, 2, 2, 3, 3)};
    std::memcpy(to + 2 * k * kWordBytes, twice.data(), sizeof twice);
  }
  for (k *= 2; k < 2 * count; ++k)
    std::memcpy(to + k * kWordBytes, from + k / 2 * kWordBytes, kWordBytes);
}

}  // namespace opdiff
