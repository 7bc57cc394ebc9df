#pragma once

namespace opdiff {

// A real number within `radius` of `middle`. `Math` gives the Number, its kEpsilon, magnitude, exp
// and expm1, and the kFunctionError of a sigmoid or tanh that is made of those.
//
// Radii are rounded to nearest, which reach() makes up for. Nothing here underflows: the operands
// are float32, and no sigmoid is below 2^-289.
template <class Math>
struct Ball {
  using Number = typename Math::Number;

  Number middle{};
  Number radius{};

  [[nodiscard]] Number reach() const {
    return radius * (1 + 0x1p-20) + Math::kEpsilon * Math::magnitude(middle);
  }

  friend Ball operator+(Ball a, Ball b) {
    return rounded(a.middle + b.middle, a.radius + b.radius);
  }
  friend Ball operator*(Ball a, Ball b) {
    return rounded(a.middle * b.middle, Math::magnitude(a.middle) * b.radius +
                                            (Math::magnitude(b.middle) + b.radius) * a.radius);
  }
  friend Ball complement(Ball a) { return rounded(1 - a.middle, a.radius); }
  friend Ball clipped(Ball a, double limit) { return {within(a.middle, limit), a.radius}; }

  friend Ball sigmoid(Ball x) {
    const Number power = Math::exp(-within(x.middle, kSaturated));
    const Number y = 1 / (1 + power);
    return {y, moved(x, y * y * power) + Math::kFunctionError * y + 0x1p-280};
  }

  friend Ball tanh(Ball x) {
    const Number power = Math::expm1(-2 * within(Math::magnitude(x.middle), kSaturated));
    const Number y = -power / (2 + power);
    const Number slope = 1 - y * y + 4 * Math::kFunctionError;
    return {x.middle < 0 ? -y : y, moved(x, slope) + Math::kFunctionError * y};
  }

 private:
  static constexpr double kSaturated = 200;

  static Ball rounded(Number middle, Number radius) {
    return {middle, radius + Math::kEpsilon * Math::magnitude(middle)};
  }
  // NaN stays.
  static Number within(Number x, double limit) {
    const Number highest = limit - Number{};
    x = x > highest ? highest : x;
    return x < -highest ? -highest : x;
  }
  // Across a small ball, either function's slope changes by under 1%. It is never above 1.
  static Number moved(Ball x, Number slope) {
    return x.radius < 0x1p-10 ? x.radius * slope * 1.01 : x.radius;
  }
};

}  // namespace opdiff
