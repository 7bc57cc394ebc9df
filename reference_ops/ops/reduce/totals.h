#pragma once

#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/reduce/groups.h"

// Running sums and products. Each encloses what any order of its operations may give under an error
// model, and has the same operation for MPFR and for integers.
namespace opdiff::reduce {

class RunningSum {
 public:
  static constexpr int kIdentity = 0;
  static void include(Real& total, double term) { total.add_product(term, 1); }
  // The exact sum of integers, which is far from the limits of Whole.
  struct OfWholes {
    void include(Whole term) { total += term; }
    [[nodiscard]] WholeResult result() const { return WholeResult::of(total); }
    Whole total = 0;
  };

  void include(Interval term) {
    low_ = add(low_, term.low);
    high_ = add(high_, term.high);
    magnitudes_ += term.magnitude();
    is_signed_ = is_signed_ || term.low < 0;
    ++terms_;
  }

  // Under the default model, a sum that was exact in double is one point, so ties are decided.
  [[nodiscard]] Interval enclose(const ErrorModel& model) const {
    if (magnitudes_ == 0) return {};
    // The further four roundings are for a factor or a term that is fused into the sum.
    const double relative = model.accumulator == 0 ? 0 : model.sum_error(terms_ + 4);
    const double error = relative * magnitudes_ + terms_ * model.flushed + lost_;
    const Interval sum = widen({low_, high_}, error * (1 + (2 * terms_ + 8) * DBL_EPSILON));
    if (!sum.bounded() || sum.magnitude() > model.largest) return Interval::unbounded();
    return is_signed_ ? sum : clamp(sum, 0, kInfinity);
  }

 private:
  // Knuth's two-sum finds what the addition lost.
  double add(double a, double b) {
    const double sum = a + b;
    const double part = sum - a;
    lost_ += std::abs((a - (sum - part)) + (b - part));
    return sum;
  }

  double low_ = 0;
  double high_ = 0;
  double magnitudes_ = 0;
  double lost_ = 0;
  double terms_ = 0;
  bool is_signed_ = false;
};

class RunningProduct {
 public:
  static constexpr int kIdentity = 1;
  static void include(Real& total, double factor) { total = factor * total; }
  struct OfWholes {
    void include(Whole factor) { total = total * WholeResult::of(factor); }
    [[nodiscard]] WholeResult result() const { return total; }
    WholeResult total = WholeResult::of(1);
  };

  void include(Interval factor) {
    product_ = product_ * factor;
    largest_ *= std::max(1.0, factor.magnitude());
    smallest_ *= std::min(1.0, absolute(factor).low);
    ++factors_;
  }

  [[nodiscard]] Interval enclose(const ErrorModel& model) const {
    if (model.storage == 0) return product_;
    const double relative = std::expm1(factors_ * std::max(model.storage, model.accumulator));
    // Some order multiplies all the large factors first, and another all the small ones.
    if (!(largest_ * (1 + relative) <= model.largest)) return Interval::unbounded();
    if (product_.is_zero()) return product_;
    const bool may_underflow = smallest_ < model.flushed * (1 + relative);
    const double underflow = may_underflow ? model.flushed * largest_ * (1 + relative) : 0;
    return with_sign_of(product_, widen(product_, relative * product_.magnitude() + underflow));
  }

 private:
  Interval product_{1, 1};
  double largest_ = 1;
  double smallest_ = 1;
  double factors_ = 0;
};

}  // namespace opdiff::reduce
