#include "reference_ops/core/float_format.h"

#include <algorithm>
#include <bit>

namespace opdiff {
namespace {

constexpr int kFloat32Fraction = 23;
constexpr int kFloat64Fraction = 52;

constexpr uint64_t ones(int count) { return (uint64_t{1} << count) - 1; }

uint64_t canonical_nan(const FloatFormat& format) {
  const int magnitude_bits = format.exponent_bits + format.fraction_bits;
  switch (format.specials) {
    case FloatFormat::Specials::kIeee:
      return ones(format.exponent_bits + 1) << (format.fraction_bits - 1);
    case FloatFormat::Specials::kNanIsMinusZero:
      return uint64_t{1} << magnitude_bits;
    default:
      return ones(magnitude_bits);
  }
}

}  // namespace

double FloatFormat::round(double value) const {
  if (fraction_bits == kFloat64Fraction) return value;
  if (fraction_bits == kFloat32Fraction) return static_cast<float>(value);
  if (value == 0 || !std::isfinite(value)) return value;
  const int step = std::max(std::ilogb(value), 1 - bias) - fraction_bits;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -step)), step);
  return std::abs(rounded) > largest ? std::copysign(kInfinity, value) : rounded;
}

uint64_t FloatFormat::encode(double value) const {
  if (std::isnan(value)) return canonical_nan(*this);
  if (fraction_bits == kFloat64Fraction) return std::bit_cast<uint64_t>(value);
  if (fraction_bits == kFloat32Fraction) return std::bit_cast<uint32_t>(static_cast<float>(value));

  const double magnitude = std::abs(round(value));
  const uint64_t sign = uint64_t{std::signbit(value)} << (exponent_bits + fraction_bits);
  if (std::isinf(magnitude)) {
    if (specials == Specials::kIeee) return sign | ones(exponent_bits) << fraction_bits;
    return specials == Specials::kNone ? sign | encode(largest) : canonical_nan(*this);
  }
  if (specials == Specials::kUnsignedPowers) {
    return magnitude == 0 ? 0 : std::ilogb(magnitude) + bias;
  }
  if (magnitude == 0) return specials == Specials::kNanIsMinusZero ? 0 : sign;
  const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
  const auto significand = static_cast<uint64_t>(std::ldexp(magnitude, fraction_bits - exponent));
  // A normal significand's leading bit carries into the exponent field.
  return sign | ((static_cast<uint64_t>(exponent + bias - 1) << fraction_bits) + significand);
}

double FloatFormat::decode(uint64_t bits) const {
  if (fraction_bits == kFloat64Fraction) return std::bit_cast<double>(bits);
  if (fraction_bits == kFloat32Fraction) return std::bit_cast<float>(static_cast<uint32_t>(bits));

  const int magnitude_bits = exponent_bits + fraction_bits;
  const uint64_t fraction = bits & ones(fraction_bits);
  const int exponent = static_cast<int>(bits >> fraction_bits & ones(exponent_bits));
  const double sign = (bits >> magnitude_bits & 1) != 0 ? -1 : 1;
  const bool top = exponent == static_cast<int>(ones(exponent_bits));
  if (specials == Specials::kIeee && top) return fraction == 0 ? sign * kInfinity : kNan;
  if (specials == Specials::kNanIsAllOnes && top && fraction == ones(fraction_bits)) return kNan;
  if (specials == Specials::kNanIsMinusZero && bits == canonical_nan(*this)) return kNan;
  if (specials == Specials::kUnsignedPowers) return top ? kNan : std::ldexp(1.0, exponent - bias);
  const uint64_t significand = exponent == 0 ? fraction : fraction + (1ULL << fraction_bits);
  return sign * std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
}

}  // namespace opdiff
