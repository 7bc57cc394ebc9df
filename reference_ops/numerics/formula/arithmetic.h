#pragma once

#include <set>

#include "reference_ops/numerics/formula/ball.h"
#include "reference_ops/numerics/formula/real_functions.h"
#include "reference_ops/schema/operator.h"

// The three arithmetics that a formula runs in: FastPath, Definition and Allowance. Each reads
// inputs with `input`, and takes results with `output` and `copy`. `output` is given a function,
// so that Definition computes only the elements that FastPath left undecided.
namespace opdiff::formula {

// Reads the elements of a tensor, with a short cut for float32.
class Elements {
 public:
  explicit Elements(const Tensor* tensor);
  double operator[](int64_t at) const { return floats_ ? floats_[at] : tensor_->real_at(at); }

 private:
  const Tensor* tensor_;
  const float* floats_ = nullptr;
};

// The results of a node, while they are being computed. They start as zeros. Threads may write
// different elements side by side.
class Results {
 public:
  Results(const Invocation& call, const Tensors& forms);

  [[nodiscard]] double input(size_t slot, int64_t at) const { return inputs_[slot][at]; }
  void set(size_t slot, int64_t at, double value) {
    if (floats_[slot] == nullptr) return set_other(slot, at, value);
    floats_[slot][at] = std::isnan(value) ? NAN : static_cast<float>(value);
  }
  void copy(size_t slot, int64_t at, size_t from_slot, int64_t from);
  // Null unless the result is float32.
  [[nodiscard]] float* floats(size_t slot) const { return floats_[slot]; }
  [[nodiscard]] const Tensors& tensors() const { return tensors_; }

 private:
  void set_other(size_t slot, int64_t at, double value);

  const Invocation& call_;
  std::vector<Elements> inputs_;
  Tensors tensors_;
  std::vector<float*> floats_;
};

using ResultPlace = std::pair<size_t, int64_t>;  // the slot of a result, and a position in it

// What FastPath and Definition share: they follow the real value, and so allow nothing.
template <class Functions>
struct Exactly : Functions {
  using Number = typename Functions::Number;
  static constexpr bool kBounds = false;

  Results& results;
  std::vector<Number> table{};  // a formula may keep constants here from group to group

  [[nodiscard]] Number input(size_t slot, int64_t at) const {
    return this->number(results.input(slot, at));
  }
  [[nodiscard]] Number score(size_t slot, int64_t at) const { return input(slot, at); }
  static Number rounded(Number x, double /*roundings*/ = 1) { return x; }
  static Number approximated(Number x) { return x; }
  static Number coordinate(Number x) { return x; }
  template <class Sum>
  static Number summed(const Sum& sum, double /*roundings*/ = 0) {
    return sum.total();
  }
};

// Encloses each result in double, and keeps it if the whole enclosure rounds to one value.
struct FastPath : Exactly<BallFunctions> {
  bool postpones_all = false;
  std::vector<ResultPlace> undecided{};

  // `lowest` is a value that the result is known not to lie below.
  template <class Value>
  [[gnu::always_inline]] void output(size_t slot, int64_t at, const Value& value,
                                     double lowest = -kInfinity) {
    if (postpones_all) {
      undecided.emplace_back(slot, at);
      return;
    }
    const Ball ball = value();
    if (float* floats = results.floats(slot)) {
      const double error =
          ball.radius == 0 ? 0 : ball.reach() + std::abs(ball.middle) * DBL_EPSILON;
      // Adding zero turns an exact -0 into +0.
      const auto low = static_cast<float>(std::max(ball.middle - error, lowest) + 0.0);
      const auto high = static_cast<float>(ball.middle + error + 0.0);
      floats[at] = low;
      if (low != high || std::signbit(low) != std::signbit(high)) undecided.emplace_back(slot, at);
    } else {
      decide_other(slot, at, ball, lowest);
    }
  }
  void copy(size_t slot, int64_t at, size_t from_slot, int64_t from) {
    results.copy(slot, at, from_slot, from);
  }

 private:
  void decide_other(size_t slot, int64_t at, Ball ball, double lowest);
};

// Computes the undecided results in MPFR, at one precision.
struct Definition : Exactly<RealFunctions> {
  std::set<ResultPlace>& undecided;

  template <class Value>
  void output(size_t slot, int64_t at, const Value& value, double /*lowest*/ = 0) {
    if (undecided.contains({slot, at})) round(slot, at, value());
  }
  static void copy(size_t /*slot*/, int64_t /*at*/, size_t /*from_slot*/, int64_t /*from*/) {}

 private:
  void round(size_t slot, int64_t at, const Real& value);
};

// Encloses what a correct backend may compute. The middles of the balls are the nominal values.
// Each thread has its own.
class Allowance : public BallFunctions {
 public:
  static constexpr bool kBounds = true;

  // `working_type` is a type that the node asks to be computed in.
  Allowance(const BoundInvocation& bounding, Results& results, std::vector<Intervals>& ranges,
            std::optional<ElementType> working_type);

  const BoundInvocation& bounding;
  ErrorModel model;
  std::vector<Ball> table;

  [[nodiscard, gnu::always_inline]] Ball input(size_t slot, int64_t at) const {
    const double value = results_.input(slot, at);
    const Stored& load = loads_[slot];
    const Ball x = load.inexact ? Ball::around(value, load.inexact->range(at)) : Ball{value};
    // Loading changes nothing that is normal and already has the precision of the storage.
    const bool is_normal = std::abs(value) - x.radius >= load.model.flushed || x.is_zero();
    if (load.keeps_normals && is_normal && x.magnitude() <= load.model.largest) return x;
    return Ball::around(value, loaded(slot, at));
  }
  // An input of a softmax. One that is masked by −∞ or a huge negative number stays bounded.
  [[nodiscard]] Ball score(size_t slot, int64_t at) const {
    const Ball x = input(slot, at);
    if (x.middle == -kInfinity) return {x.middle};
    const bool is_masked = x.middle <= -model.largest / 2 && !std::isfinite(x.radius);
    return is_masked ? Ball{x.middle, -x.middle / 4} : x;
  }

  // A value inside a kernel, after some roundings.
  [[nodiscard]] Ball rounded(Ball x, double roundings = 1) const {
    return held(x, roundings * model.storage * x.magnitude(), roundings);
  }
  // The result of exp, pow or a reciprocal square root.
  [[nodiscard]] Ball approximated(Ball x) const {
    return held(x, model.activation * x.magnitude(), 2);
  }
  // The result of one float32 operation on coordinates. It is exact if float32 can hold it.
  [[nodiscard]] Ball coordinate(Ball x) const {
    const bool is_exact = x.radius == 0 && static_cast<float>(x.middle) == x.middle;
    return is_exact ? x : x.widened(model.geometry * x.magnitude() + FLT_MIN);
  }
  // A sum in any order, each of whose terms has first been rounded so many times.
  [[nodiscard]] Ball summed(const BallSum& sum, double roundings = 0) const {
    if (sum.magnitude() == 0) return sum.total();
    if (!(sum.magnitude() <= largest_)) return sum.total().widened(kInfinity);
    const Ball total = sum.total();
    return total.widened(sum_error(sum.terms(), sum.magnitude(), total.magnitude()) +
                         roundings * model.storage * sum.magnitude() + sum.terms() * flushed_);
  }
  // The error of adding terms whose magnitudes sum to `magnitude`. Terms of one sign make large
  // partial sums, so even their typical error grows with the root of their number.
  [[nodiscard]] double sum_error(double terms, double magnitude, double total) const {
    if (terms != cached_terms_) cached_sum_error_ = model.sum_error(terms);
    cached_terms_ = terms;
    return std::max(cached_sum_error_ * magnitude, std::sqrt(terms) * model.accumulator * total);
  }

  template <class Value>
  [[gnu::always_inline]] void output(size_t slot, int64_t at, const Value& value,
                                     double lowest = -kInfinity) {
    const Ball ball = value();
    results_.set(slot, at, ball.middle + 0.0);
    const Stored& stored = stored_[slot];
    const double magnitude = ball.magnitude();
    if (stored.is_float && magnitude > 0 && magnitude < stored.model.largest / 2) {
      // This is ErrorModel::store, and the last term covers its own roundings.
      const double rounding =
          stored.model.flushed + (stored.model.storage + 2 * DBL_EPSILON) * magnitude;
      ranges_[slot][at] = {std::max(ball.middle - ball.reach(), lowest) - rounding,
                           ball.middle + ball.reach() + rounding};
    } else {
      ranges_[slot][at] = stored_range(slot, ball.range());
    }
  }
  void copy(size_t slot, int64_t at, size_t from_slot, int64_t from);
  // Lets an element that has been written also be any value of `range`.
  void also_allow(size_t slot, int64_t at, Interval range) {
    ranges_[slot][at] = hull(ranges_[slot][at], range);
  }

 private:
  struct Stored {
    bool is_float = false;
    ErrorModel model{};
    bool keeps_normals = false;
    const Bound* inexact = nullptr;  // an input's bound, if it has ranges
  };

  [[nodiscard]] Interval loaded(size_t slot, int64_t at) const;
  [[nodiscard]] Ball held(Ball x, double error, double flushes) const {
    if (x.is_zero()) return x;
    return x.widened(x.magnitude() <= largest_ ? error + flushes * flushed_ : kInfinity);
  }
  [[nodiscard]] Interval stored_range(size_t slot, Interval range) const;

  Results& results_;
  std::vector<Intervals>& ranges_;
  std::vector<Stored> loads_;
  std::vector<Stored> stored_;
  // The range of the type that a kernel computes in, which is float32 for 16-bit tensors.
  double largest_;
  double flushed_;
  mutable double cached_terms_ = -1;
  mutable double cached_sum_error_ = 0;
};

}  // namespace opdiff::formula
