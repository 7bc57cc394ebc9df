#include "fuzz/case/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

constexpr int64_t kMaxGeneratedElements = int64_t{1} << 24;

// One step of SplitMix64, from state ^ word.
uint64_t mix(uint64_t state, uint64_t word) {
  uint64_t z = (state ^ word) + 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// Signed zeros, subnormals, infinities and NaNs with payloads; for integers, the range's ends.
uint64_t special_bits(const TypeInfo& type, uint64_t random) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  const uint64_t fraction = type.is_float() ? (uint64_t{1} << type.format.fraction_bits) - 1 : 0;
  const uint64_t infinity = (sign - 1) & ~fraction;
  const uint64_t noise = mix(random, 0);
  const std::array<uint64_t, 8> magnitudes{0,
                                           0,
                                           1,
                                           noise & fraction,
                                           infinity,
                                           infinity - 1,
                                           infinity | (noise & fraction),
                                           noise & (sign - 1)};
  return magnitudes[random % 8] | ((random & 8) != 0 ? sign : 0);
}

// A source's style, which is too slow to compare as text for every element.
enum class ValueStyle {
  kGrid,
  kPositive,
  kNegative,
  kOffset,
  kWide,
  kSmall,
  kLarge,
  kSparse,
  kNonfinite,
  kSpecial,
  kCount,
  kUniform
};

ValueStyle style_named(std::string_view name) {
  constexpr std::array<std::string_view, 11> kNames{"grid",      "positive", "negative", "offset",
                                                    "wide",      "small",    "large",    "sparse",
                                                    "nonfinite", "special",  "count"};
  return static_cast<ValueStyle>(std::ranges::find(kNames, name) - kNames.begin());
}

double float_value(const ValueSource& source, ValueStyle style, uint64_t random) {
  using enum ValueStyle;
  // Exact, in [-1, 1).
  const double unit = static_cast<double>(static_cast<int64_t>(random) >> 11) * 0x1p-52;
  if (style == kGrid) return static_cast<double>(random % 17) / 4 - 2;
  if (style == kPositive) return (unit + 1) * source.scale;
  if (style == kNegative) return (unit - 1) * source.scale;
  if (style == kOffset) return unit * source.scale + (source.seed % 2 == 0 ? 100 : -100);
  if (style == kWide) return std::ldexp(unit, static_cast<int>(mix(random, 2) % 25) - 12);
  if (style == kSmall) return unit * (15.0 / 32) * source.scale;
  return unit * (style == kLarge ? 64 : 1) * source.scale;
}

// Magnitudes just past 2^24, 2^32 and 2^53, where a float32, an int32 and a float64 lose digits.
// They stay well below the type's end, so that short sums do not overflow.
uint64_t wide_bits(const TypeInfo& type, uint64_t random) {
  const std::array<int, 8> widths = type.bits == 64   ? std::array{4, 26, 30, 33, 40, 54, 55, 56}
                                    : type.bits == 32 ? std::array{4, 12, 25, 25, 25, 26, 26, 27}
                                    : type.bits == 16 ? std::array{2, 4, 8, 9, 10, 12, 12, 13}
                                                      : std::array{1, 2, 3, 3, 4, 4, 5, 6};
  const uint64_t top = uint64_t{1} << (widths[random % 8] - 1);
  const uint64_t magnitude = top | (mix(random, 2) & (top - 1));
  return type.kind == TypeKind::kSigned && (random & 8) != 0 ? -magnitude : magnitude;
}

uint64_t integer_bits(ValueStyle style, const TypeInfo& type, uint64_t random) {
  using enum ValueStyle;
  if (style == kLarge || type.bits < 8) return random;
  if (style == kWide) return wide_bits(type, random);
  if (style == kNegative && type.kind == TypeKind::kSigned) return ~(random % 100);
  const uint64_t half = style == kGrid ? 4 : style == kPositive ? 50 : 100;
  const bool centred = type.kind == TypeKind::kSigned && style != kPositive;
  return random % (2 * half + 1) - (centred ? half : 0);
}

uint64_t element_bits(const ValueSource& source, ValueStyle style, const TypeInfo& type,
                      uint64_t random, int64_t position) {
  using enum ValueStyle;
  if (type.kind == TypeKind::kBool) return random >> 63;
  if (style == kSparse && mix(random, 1) % 4 != 0) return 0;
  if (style == kNonfinite && type.is_wide_float() && mix(random, 1) % 2 == 0)
    return type.format.encode(std::array{HUGE_VAL, -HUGE_VAL, std::nan(""), -0.0}[random % 4]);
  if (style == kSpecial) return special_bits(type, random);
  if (type.type == ElementType::kFloat8E8m0) return random % 255;
  const int64_t count = position + source.call + 1;
  if (!type.is_float()) return style == kCount ? count : integer_bits(style, type, random);
  const double value =
      style == kCount ? static_cast<double>(count) : float_value(source, style, random);
  return type.format.encode(std::clamp(value, -type.format.largest, type.format.largest));
}

}  // namespace

Tensor make_values(const ValueSource& source, ElementType type, const Shape& shape) {
  OPDIFF_REQUIRE(element_count(shape) <= kMaxGeneratedElements,
                 "a generated tensor has at most {} elements, but {} has shape {}",
                 kMaxGeneratedElements, source.name, to_text(shape));
  if (info(type).kind == TypeKind::kComplex) {
    Shape pairs = shape;
    pairs.push_back(2);
    const auto part =
        type == ElementType::kComplex64 ? ElementType::kFloat32 : ElementType::kFloat64;
    return Tensor::from_bytes(type, shape, std::string(make_values(source, part, pairs).bytes()));
  }
  uint64_t key = mix(mix(0, source.seed), source.call);
  for (const char letter : source.name) key = mix(key, static_cast<uint8_t>(letter));
  Tensor tensor(type, shape);
  const TypeInfo& type_info = info(type);
  const ValueStyle style = style_named(source.style);
  const Shape rows(shape.begin(), shape.end() - (shape.empty() ? 0 : 1));
  const int64_t row_length = shape.empty() ? 1 : shape.back();
  Ints row(rows.size());
  for (int64_t position = 0; position < tensor.size(); advance(row, rows)) {
    uint64_t row_key = key;
    for (const int64_t coordinate : row) row_key = mix(row_key, coordinate);
    for (int64_t column = 0; column < row_length; ++column, ++position) {
      const uint64_t random = shape.empty() ? row_key : mix(row_key, column);
      tensor.set_bits(position, element_bits(source, style, type_info, random, position));
    }
  }
  return tensor;
}

}  // namespace opdiff
