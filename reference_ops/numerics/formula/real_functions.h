#pragma once

#include "reference_ops/numerics/interval.h"
#include "reference_ops/numerics/real.h"

namespace opdiff::formula {

class RealSum {
 public:
  explicit RealSum(int bits) : total_(0, bits) {}
  void add(const Real& term) { total_ += term; }
  [[nodiscard]] const Real& total() const { return total_; }

 private:
  Real total_;
};

// The counterpart of BallFunctions in MPFR. A question that needs more bits throws Real::Undecided.
struct RealFunctions {
  using Number = Real;
  int bits;

  [[nodiscard]] Real number(double value) const { return {value, bits}; }
  [[nodiscard]] RealSum sum() const { return RealSum(bits); }
  [[nodiscard]] Real pi() const;

  static double nominal(const Real& x);
  static Real centre(const Real& x) { return x; }
  static bool is_zero(const Real& x);
  static bool is_minus_infinity(const Real& x);
  static std::optional<bool> exceeds(const Real& x, double threshold) {
    return x.exceeds(threshold);
  }
  static Interval range(const Real& x);

  static Real abs(const Real& x);
  static Real max(const Real& a, const Real& b);
  static Real clamp(const Real& x, double lowest, double highest);
  static Real exp(const Real& x) { return increasing(x, mpfr_exp); }
  static Real log1p(const Real& x) { return increasing(x, mpfr_log1p); }
  static Real tanh(const Real& x) { return increasing(x, mpfr_tanh); }
  static Real sin(const Real& x) { return increasing(x, mpfr_sin); }
  static Real log(const Real& x) { return increasing(x, mpfr_log); }
  static Real sqrt(const Real& x) { return increasing(x, mpfr_sqrt); }
  static Real reciprocal(const Real& x);
};

}  // namespace opdiff::formula
