#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "reference_ops/core/float_format.h"
#include "reference_ops/numerics/interval.h"

namespace opdiff::formula {

// A real number within `radius` of `middle`. The middle is what plain arithmetic in double gives.
// Sums and short products that round nothing keep a radius of 0, so that exact ties are decided.
// A ball with a part that is not finite may be any value.
struct Ball {
  double middle = 0;
  double radius = 0;

  // More than any error from underflow, but large enough to keep radii from becoming subnormal.
  static constexpr double kUnderflow = 0x1p-960;

  // Radii are rounded to nearest. This covers that, for any chain of under 2^32 operations.
  [[nodiscard]] double reach() const { return radius * (1 + 0x1p-20); }
  [[nodiscard]] double magnitude() const { return std::abs(middle) + radius; }
  [[nodiscard]] bool is_zero() const { return middle == 0 && radius == 0; }
  [[nodiscard]] Ball widened(double by) const { return {middle, radius + by}; }
  [[nodiscard]] Interval range() const { return widen(Interval::point(middle), reach()); }

  static Ball around(double middle, Interval range) {
    if (!range.bounded()) return {middle, kInfinity};
    return {middle, std::max(range.high - middle, middle - range.low)};
  }

  // Knuth's exact error of sum = a + b.
  static double addition_error(double a, double b, double sum) {
    const double part = sum - a;
    return (a - (sum - part)) + (b - part);
  }

  friend Ball operator+(Ball a, Ball b) {
    const double sum = a.middle + b.middle;
    return {sum, a.radius + b.radius + std::abs(addition_error(a.middle, b.middle, sum))};
  }
  friend Ball operator-(Ball a) { return {-a.middle, a.radius}; }
  friend Ball operator-(Ball a, Ball b) { return a + -b; }

  [[gnu::always_inline]] friend Ball operator*(Ball a, Ball b) {
    const double product = a.middle * b.middle;
    double error = std::abs(a.middle) * b.radius + a.radius * b.magnitude();
    // Two factors of 26 bits have an exact product.
    constexpr uint64_t kLowBits = (uint64_t{1} << 27) - 1;
    const uint64_t bits = std::bit_cast<uint64_t>(a.middle) | std::bit_cast<uint64_t>(b.middle);
    if ((bits & kLowBits) != 0 || a.radius + b.radius != 0)
      error += std::abs(product) * (DBL_EPSILON / 2);
    if (std::abs(product) < kUnderflow && !a.is_zero() && !b.is_zero()) error += kUnderflow;
    return {product, error};
  }

  // The divisor must not be negative.
  friend Ball operator/(Ball a, double divisor) {
    const double quotient = a.middle / divisor;
    if (a.is_zero()) return {quotient, 0};
    const bool is_exact = a.radius == 0 && std::abs(a.middle) > kUnderflow &&
                          std::fma(quotient, divisor, -a.middle) == 0;
    return {quotient,
            is_exact ? 0 : a.radius / divisor + std::abs(quotient) * DBL_EPSILON + kUnderflow};
  }

  friend Ball operator+(Ball a, double b) { return a + Ball{b}; }
  friend Ball operator-(double a, Ball b) { return Ball{a} - b; }
  friend Ball operator*(double a, Ball b) { return Ball{a} * b; }
};

// A compensated sum, whose error does not grow with the number of terms.
class BallSum {
 public:
  [[gnu::always_inline]] void add(Ball term) {
    const double sum = high_ + term.middle;
    low_ += Ball::addition_error(high_, term.middle, sum);
    high_ = sum;
    radius_ += term.radius + std::abs(low_) * DBL_EPSILON;
    magnitude_ += term.magnitude();
    ++terms_;
  }
  [[nodiscard]] Ball total() const {
    return std::isfinite(high_) ? Ball{high_, radius_} + low_ : Ball{high_, kInfinity};
  }
  [[nodiscard]] double magnitude() const { return magnitude_; }  // Σ |term|
  [[nodiscard]] double terms() const { return static_cast<double>(terms_); }

 private:
  double high_ = 0;
  double low_ = 0;
  double radius_ = 0;
  double magnitude_ = 0;
  int64_t terms_ = 0;
};

// The functions that a formula may call. RealFunctions has the same ones.
struct BallFunctions {
  using Number = Ball;

  static Ball number(double value) { return {value}; }
  static BallSum sum() { return {}; }
  static Ball pi();

  // A double near x.
  static double nominal(Ball x) { return x.middle; }
  // A number near x that adds no uncertainty of its own.
  static Ball centre(Ball x) { return {x.middle}; }
  static bool is_zero(Ball x) { return x.is_zero(); }
  static bool is_minus_infinity(Ball x) { return x.middle == -kInfinity && x.radius == 0; }
  // Absent if the ball lies on both sides of the threshold.
  static std::optional<bool> exceeds(Ball x, double threshold);
  // Holds x.
  static Interval range(Ball x) { return x.range(); }

  static Ball abs(Ball x) { return {std::abs(x.middle), x.radius}; }
  static Ball max(Ball a, Ball b);
  static Ball clamp(Ball x, double lowest, double highest);
  [[gnu::always_inline]] static Ball exp(Ball x) {
    if (x.is_zero()) return {1};
    // libm is slow to underflow, and masked scores are common.
    const double value = x.middle < -750 ? 0 : std::exp(x.middle);
    if (x.middle + x.reach() < -700) return {value, Ball::kUnderflow};
    // e^r − 1 ≤ r + r² for r ≤ 1.
    if (x.radius < 0.5) return from_libm(value, value * x.reach() * (1 + x.reach()));
    return from_libm(value, std::exp(x.range().high));
  }
  static Ball log1p(Ball x);
  static Ball tanh(Ball x);
  static Ball sin(Ball x);  // for |x| < π/2
  // These three are for x ≥ 0.
  static Ball log(Ball x);
  static Ball sqrt(Ball x);
  static Ball reciprocal(Ball x);

 private:
  // A result of libm, which is trusted to 32 units in the last place. `spread` is how far the
  // function moves over the argument's ball.
  static Ball from_libm(double value, double spread) {
    return {value, spread + std::abs(value) * (32 * DBL_EPSILON) + Ball::kUnderflow};
  }
};

}  // namespace opdiff::formula
