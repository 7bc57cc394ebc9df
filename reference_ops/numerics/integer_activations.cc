#include "reference_ops/numerics/integer_activations.h"

#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace opdiff::tfl {
namespace {

// Fractions of one word.
struct Word {
  int bits;

  [[nodiscard]] int64_t one() const { return (int64_t{1} << (bits - 1)) - 1; }
  [[nodiscard]] int64_t constant(int64_t in_32_bits) const {
    return shift_away(in_32_bits, 32 - bits);
  }
  [[nodiscard]] int64_t times(int64_t a, int64_t b) const { return high_product(a, b, bits); }
  // With two integer bits.
  [[nodiscard]] int64_t wide_one() const { return int64_t{1} << (bits - 3); }

  // exp(x) for x <= 0: a quartic around -1/8, times exp(-2^k) for each higher bit.
  [[nodiscard]] int64_t exp(int64_t x, int whole) const {
    constexpr int64_t kThird = 715827883;
    constexpr int64_t kAtCentre = 1895147668;
    constexpr std::array<int64_t, 7> kOfBit{1672461947, 1302514674, 790015084, 290630308,
                                            39332535,   720401,     242};
    const int fraction = bits - 1 - whole;
    if (x == 0) return one();
    if (whole > 5 && x < -(int64_t{32} << fraction)) return 0;
    const int64_t quarter = int64_t{1} << (fraction - 2);
    const int64_t low = (x & (quarter - 1)) - quarter;
    const int64_t t = low * (int64_t{1} << whole) + (int64_t{1} << (bits - 4));
    const int64_t t2 = times(t, t);
    const int64_t higher =
        shift_away(times(shift_away(times(t2, t2), 2) + times(t2, t), constant(kThird)) + t2, 1);
    int64_t y = saturate(constant(kAtCentre) + times(constant(kAtCentre), t + higher), bits);
    for (int k = -2; k < std::min(whole, 5); ++k) {
      if (((low - x) >> (fraction + k) & 1) != 0) y = times(y, constant(kOfBit.at(k + 2)));
    }
    return y;
  }

  // 2 / (1 + y), with two integer bits. The first guess is 48/17 − 32/17 · (1 + y) / 2.
  [[nodiscard]] int64_t reciprocal(int64_t y) const {
    const int64_t half = (y + one() + 1) >> 1;
    int64_t x = constant(1515870810) + times(half, constant(-1010580540));
    for (int i = 0; i < 3; ++i) x += saturate(4 * times(x, wide_one() - times(half, x)), bits);
    return x;
  }
};

// sigmoid(j / 24) in 16 bits. No entry is near a tie, so any libm gives the same.
std::array<int64_t, 256> make_table() {
  std::array<int64_t, 256> table{};
  for (size_t j = 0; j < table.size(); ++j) {
    table[j] = std::llround(65536 / (1 + std::exp(-static_cast<double>(j) / 24)));
  }
  // The kernels' table is tuned for interpolation.
  for (const int j : {4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
                      30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
                      54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255}) {
    ++table.at(j);
  }
  return table;
}

// `key` names the function: its family, and a tanh's power or 0.
ActivationTable tabulated(std::pair<bool, int> key,
                          const std::function<int64_t(int64_t)>& function) {
  static std::mutex mutex;
  static std::map<std::pair<bool, int>, std::vector<int16_t>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<int16_t>& table = tables[key];
  for (int64_t x = INT16_MIN + std::ssize(table); x <= INT16_MAX; ++x)
    table.push_back(static_cast<int16_t>(function(x)));
  return {&table[-INT16_MIN]};
}

int64_t interpolate(int64_t position, int fraction, int64_t past_the_end) {
  static const std::array<int64_t, 256> table = make_table();
  const int64_t j = position >> fraction;
  if (j >= 255) return past_the_end;
  return (table.at(j) << fraction) + (position - (j << fraction)) * (table.at(j + 1) - table.at(j));
}

}  // namespace

ActivationTable sigmoid_table(bool interpolated) {
  return tabulated({interpolated, 0}, [&](int64_t x) {
    return interpolated ? table_sigmoid(x) : polynomial_sigmoid(x, 3, 16);
  });
}

ActivationTable tanh_table(bool interpolated, int power) {
  return tabulated({interpolated, power}, [&](int64_t x) {
    return interpolated ? table_tanh(x, power) : polynomial_tanh(x, 15 + power, 16);
  });
}

int64_t polynomial_sigmoid(int64_t x, int whole, int bits) {
  const Word word{bits};
  if (x == 0) return int64_t{1} << (bits - 2);
  const int64_t upper = saturate(2 * word.reciprocal(word.exp(-std::abs(x), whole)), bits);
  return x > 0 ? upper : word.one() - upper;
}

int64_t polynomial_tanh(int64_t x, int whole, int bits) {
  const Word word{bits};
  if (x == 0) return 0;
  const int64_t upper =
      saturate(4 * (word.reciprocal(word.exp(-std::abs(x), whole + 1)) - word.wide_one()), bits);
  return x > 0 ? upper : -upper;
}

int64_t table_sigmoid_at(int64_t position) {
  const int64_t upper = interpolate(std::abs(position), 9, int64_t{INT16_MAX} << 10);
  return position >= 0 ? shift_up(upper, 10) : ((1 << 25) - upper + 511) >> 10;
}

int64_t table_tanh_at(int64_t position) {
  const int64_t upper = interpolate(std::abs(position), 8, int64_t{UINT16_MAX} << 8) - (1 << 23);
  return position >= 0 ? shift_up(upper, 8) : (127 - upper) >> 8;
}

int64_t table_sigmoid(int64_t x) { return table_sigmoid_at(3 * x); }

int64_t table_tanh(int64_t x, int power) {
  const int shift = power + 12;
  return table_tanh_at(shift >= 0 ? 3 * x * (int64_t{1} << shift) : shift_up(3 * x, -shift));
}

int64_t polynomial_exp(int64_t x, int whole) { return Word{32}.exp(x, whole); }

Multiplier newton_reciprocal(int64_t x, int whole) {
  // x is (1 + fraction) · 2^(width − 1).
  const int width = static_cast<int>(std::bit_width(static_cast<uint64_t>(x)));
  const int64_t fraction = (x << (32 - width)) - (int64_t{1} << 31);
  return {saturate(2 * Word{32}.reciprocal(fraction), 32), 32 - whole - width};
}

int64_t rational_log(int64_t x) {
  constexpr Word kWord{32};
  constexpr int64_t kRootOfHalf = 1518500250;
  constexpr int64_t kCentre = 1805811301;  // 2^(-1/4)
  constexpr int64_t kLogOfTwo = 1488522236;
  const auto headroom = [](int64_t value) {
    return std::countl_zero(static_cast<uint32_t>(value)) - 1;
  };
  // x is r · 2^(quarters / 4) / kCentre, with r in [sqrt(1/2), 1). Of the two ways to reach that
  // range, the wrong one saturates.
  const int direct = headroom(x);
  const int scaled = headroom(kWord.times(x, kRootOfHalf));
  const int64_t r =
      std::min(saturate(2 * kWord.times(x << direct, kRootOfHalf), 32), saturate(x << scaled, 32));
  const int64_t quarters = std::max(4 * (11 - direct) + 1, 4 * (12 - scaled) - 1);
  // log(r / kCentre) is a quotient of two polynomials in the distance from the centre.
  const int64_t distance = 2 * (r - kCentre);
  const int64_t square = kWord.times(distance, distance);
  const int64_t numerator =
      kWord.times(distance, r) + kWord.times(kWord.times(distance, square), 117049297);
  const int64_t denominator_above_one =
      kWord.times(shift_up(r + kCentre, 1),
                  1057819769 + distance + kWord.times(127690142, square)) +
      kWord.times(638450708, distance);
  const int64_t inverse = saturate(2 * kWord.reciprocal(denominator_above_one), 32);
  // Both terms have 6 integer bits.
  return 2 * (kWord.times(quarters * (1 << 23), kLogOfTwo) +
              kWord.times(shift_away(numerator, 6), inverse));
}

}  // namespace opdiff::tfl
