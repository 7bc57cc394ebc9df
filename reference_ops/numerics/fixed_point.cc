#include "reference_ops/numerics/fixed_point.h"

#include <cmath>

#include "reference_ops/core/error.h"

namespace opdiff::tfl {

Multiplier Multiplier::of(double real) {
  OPDIFF_REQUIRE(real >= 0 && real < 0x1p30,
                 "the scales must give a multiplier in [0, 2^30), but give {}", real);
  Multiplier result;
  result.mantissa = std::llround(std::frexp(real, &result.exponent) * 0x1p31);
  if (result.mantissa == int64_t{1} << 31) result = {result.mantissa / 2, result.exponent + 1};
  return result.exponent < -31 ? Multiplier{} : result;
}

Multiplier Multiplier::inverse_sqrt(int64_t x) {
  if (x <= 1) return {INT32_MAX, 0};
  int shift = 11;
  for (; x >= 1 << 29; x /= 4) ++shift;
  for (; x < 1 << 27; x *= 4) --shift;
  // Newton's method, with three integer bits.
  const int64_t half = shift_away(x >> 1, 1);
  int64_t y = 1 << 28;
  for (int i = 0; i < 5; ++i) {
    const int64_t cube = saturate(64 * high_product(high_product(y, y, 32), y, 32), 32);
    y = saturate(8 * (high_product(3 << 27, y, 32) - high_product(half, cube, 32)), 32);
  }
  constexpr int64_t kHalfRootOfTwo = 1518500250;
  const int64_t mantissa = high_product(y, kHalfRootOfTwo, 32);
  return shift < 0 ? Multiplier{mantissa << -shift, 0} : Multiplier{mantissa, -shift};
}

int64_t Multiplier::times_wide(int64_t x) const {
  OPDIFF_REQUIRE(exponent < 8, "the scales must give a multiplier below 2^7 for a 64-bit sum");
  return static_cast<int32_t>(shift_up(
      saturate(x, 48) * std::min<int64_t>(shift_up(mantissa, 16), INT16_MAX), 15 - exponent));
}

}  // namespace opdiff::tfl
