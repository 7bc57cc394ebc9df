#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace opdiff {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A binary floating-point format of up to 64 bits. A double holds every value of each.
struct FloatFormat {
  enum class Specials {
    kIeee,            // the top exponent holds infinity and NaN
    kNanIsAllOnes,    // no infinity
    kNanIsMinusZero,  // no infinity and no negative zero
    kNone,            // finite values only
    kUnsignedPowers,  // no sign, fraction or zero; NaN is all ones
  };

  int exponent_bits;
  int fraction_bits;
  int bias;
  double largest;
  Specials specials = Specials::kIeee;

  [[nodiscard]] double unit_roundoff() const { return std::ldexp(1.0, -fraction_bits - 1); }
  [[nodiscard]] double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }

  // To nearest, ties to even. Overflow gives infinity, even where the format has none.
  [[nodiscard]] double round(double value) const;
  // Rounds. NaN becomes the canonical one; so does an infinity that the format lacks.
  [[nodiscard]] uint64_t encode(double value) const;
  [[nodiscard]] double decode(uint64_t bits) const;
};

}  // namespace opdiff
