#pragma once

#include <algorithm>
#include <cstdint>

// The integer primitives that TFLite's kernels are made of.
namespace opdiff::tfl {

constexpr int64_t saturate(int64_t x, int bits) {
  const int64_t limit = int64_t{1} << (bits - 1);
  return std::clamp(x, -limit, limit - 1);
}

// x / 2^shift. The first rounds ties away from zero, and the second upwards.
constexpr int64_t shift_away(int64_t x, int shift) {
  return shift == 0 ? x : (x + (int64_t{1} << (shift - 1)) - (x < 0 ? 1 : 0)) >> shift;
}
constexpr int64_t shift_up(int64_t x, int shift) {
  return shift == 0 ? x : (x + (int64_t{1} << (shift - 1))) >> shift;
}

// The product of two fractions of `bits` bits.
constexpr int64_t high_product(int64_t a, int64_t b, int bits) {
  return saturate(shift_up(a * b, bits - 1), bits);
}

// A positive real as mantissa · 2^(exponent − 31).
struct Multiplier {
  int64_t mantissa = 0;
  int exponent = 0;

  // Throws unless it is finite, and below 2^30.
  static Multiplier of(double real);
  // As the integer layer norm computes 1 / sqrt(x).
  static Multiplier inverse_sqrt(int64_t x);

  // These two multiply an int32. Both round twice, and they differ in the ties of the second
  // rounding.
  [[nodiscard]] int64_t times(int64_t x) const {
    return shift_away(high(x), std::max(-exponent, 0));
  }
  [[nodiscard]] int64_t times_ties_up(int64_t x) const {
    return shift_up(high(x), std::max(-exponent, 0));
  }
  // Multiplies a 48-bit sum, using only 16 bits of the mantissa.
  [[nodiscard]] int64_t times_wide(int64_t x) const;

 private:
  [[nodiscard]] int64_t high(int64_t x) const {
    // The kernels shift in 32 bits, and wrap round.
    const auto shifted = static_cast<int32_t>(static_cast<uint64_t>(x) << std::max(exponent, 0));
    return high_product(shifted, mantissa, 32);
  }
};

}  // namespace opdiff::tfl
