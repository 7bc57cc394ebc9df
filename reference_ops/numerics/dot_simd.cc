#include "reference_ops/numerics/dot_kernels.h"
#include "reference_ops/numerics/simd/lanes.h"

namespace opdiff::tfl {
namespace {

// So many products of 8 by 16 bits fit in 31.
constexpr int64_t kLongestNarrowSum = 256;

void add_row_products(const int8_t* weights, int64_t rows, int64_t depth, const int16_t* values,
                      int64_t* sums) {
  static_assert(DotKernels::kRowStep == 4);
  for (int64_t row = 0; row < rows; row += 4) {
    for (int64_t start = 0; start < depth; start += kLongestNarrowSum) {
      const int64_t count =
          (depth - start < kLongestNarrowSum ? depth - start : kLongestNarrowSum) &
          -DotKernels::kDepthStep;
      const int8_t* own = weights + row * depth + start;
      int32_t first = 0;
      int32_t second = 0;
      int32_t third = 0;
      int32_t fourth = 0;
      for (int64_t k = 0; k < count; ++k) {
        const int16_t value = values[start + k];
        first += own[k] * value;
        second += own[depth + k] * value;
        third += own[2 * depth + k] * value;
        fourth += own[3 * depth + k] * value;
      }
      sums[row] += first;
      sums[row + 1] += second;
      sums[row + 2] += third;
      sums[row + 3] += fourth;
    }
  }
}

}  // namespace

template <int>
DotKernels DotKernels::with_lanes() {
  return {add_row_products};
}
template DotKernels DotKernels::with_lanes<simd::kLanes>();

}  // namespace opdiff::tfl
