#include "reference_ops/ops/reduce/formulas.h"

#include "reference_ops/numerics/functions.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/reduce/totals.h"

namespace opdiff::reduce {
namespace {

using Values = std::span<const double>;
using Ranges = std::span<const Interval>;
using Wholes = std::span<const Whole>;

template <class Running>
Real exact_total(Values values, int bits) {
  Real total(Running::kIdentity, bits);
  for (const double value : values) Running::include(total, value);
  return total;
}

template <class Running>
Interval enclose_total(Ranges ranges, const ErrorModel& model) {
  Running total;
  for (const Interval range : ranges) total.include(range);
  return total.enclose(model);
}

template <class Running>
WholeResult whole_total(Wholes values, const TypeInfo& /*type*/) {
  typename Running::OfWholes total;
  for (const Whole value : values) total.include(value);
  return total.result();
}

Real exact_mean(Values values, int bits) {
  return exact_total<RunningSum>(values, bits) / static_cast<double>(values.size());
}

Interval enclose_mean(Ranges ranges, const ErrorModel& model) {
  const Interval sum = enclose_total<RunningSum>(ranges, model);
  const auto count = static_cast<double>(ranges.size());
  // A quotient that is exact stays one point, since it may be a tie.
  if (is_point(sum) && std::abs(sum.low) > 0x1p-900 &&
      std::fma(sum.low / count, count, -sum.low) == 0)
    return Interval::point(sum.low / count);
  return with_sign_of(sum, model.load(Interval::point(1) / Interval::point(count)) * sum);
}

// ONNX does not say how a mean of integers is rounded, nor how wide its sum is.
WholeResult whole_mean(Wholes values, const TypeInfo& type) {
  OPDIFF_REQUIRE(!values.empty(), "the mean of no integers is undefined");
  Whole sum = 0;
  for (const Whole value : values) sum += value;
  const auto count = static_cast<Whole>(values.size());
  WholeResult mean = WholeResult::of(sum / count);
  if (sum % count != 0) mean.slack = sum < 0 ? Interval{-1, 0} : Interval{0, 1};
  if (sum < type.lowest() || sum > type.highest()) mean.real = kNan;
  return mean;
}

Real exact_magnitudes(Values values, int bits) {
  Real total(0, bits);
  for (const double value : values) total.add_product(std::abs(value), 1);
  return total;
}

Interval enclose_magnitudes(Ranges ranges, const ErrorModel& model) {
  RunningSum total;
  for (const Interval range : ranges) total.include(absolute(range));
  return total.enclose(model);
}

WholeResult whole_magnitudes(Wholes values, const TypeInfo& /*type*/) {
  Whole total = 0;
  for (const Whole value : values) total += value < 0 ? -value : value;
  return WholeResult::of(total);
}

Real exact_squares(Values values, int bits) {
  Real total(0, bits);
  for (const double value : values) total.add_product(value, value);
  return total;
}

Interval enclose_squares(Ranges ranges, const ErrorModel& model) {
  RunningSum total;
  for (const Interval range : ranges) {
    const Interval size = absolute(range);
    total.include(with_sign_of(size, size * size));
  }
  return total.enclose(model);
}

mpz_class big_squares(Wholes values) {
  mpz_class total;
  for (const Whole value : values) {
    const mpz_class size(static_cast<uint64_t>(value < 0 ? -value : value));
    total += size * size;
  }
  return total;
}

WholeResult whole_squares(Wholes values, const TypeInfo& /*type*/) {
  const mpz_class total = big_squares(values);
  return {total.get_ui(), total.get_d()};
}

Real exact_norm(Values values, int bits) {
  return increasing(exact_squares(values, bits), mpfr_sqrt);
}

Interval enclose_norm(Ranges ranges, const ErrorModel& model) {
  const Interval sum = enclose_squares(ranges, model);
  const Interval root = outward(std::sqrt(sum.low), std::sqrt(sum.high));
  return with_sign_of(root, widen(root, model.activation / 2 * root.high));
}

WholeResult whole_norm(Wholes values, const TypeInfo& type) {
  const mpz_class squares = big_squares(values);
  const mpz_class root = sqrt(squares);
  const WholeResult result = WholeResult{root.get_ui(), root.get_d()}.through_floats();
  return squares > type.highest() ? WholeResult{result.wrapped, kNan} : result;
}

Real exact_log_of_sum(Values values, int bits) {
  const Real sum = exact_total<RunningSum>(values, bits);
  // Until its sign is certain, the sum has no logarithm.
  return (-sum).exceeds(0) ? Real(kNan, bits)
         : sum.exceeds(0)  ? increasing(sum, mpfr_log)
                           : increasing(clamp(sum, 0, 0), mpfr_log);
}

Interval enclose_log_of_sum(Ranges ranges, const ErrorModel& model) {
  return increasing(enclose_total<RunningSum>(ranges, model), model, std::log);
}

double rounded_to_double(Real (*exact)(Values, int), Values values) {
  return correctly_rounded(info(ElementType::kFloat64).format,
                           [&](int bits) { return exact(values, bits); });
}

WholeResult whole_log_of_sum(Wholes values, const TypeInfo& type) {
  Whole sum = 0;
  for (const Whole value : values) sum += value;
  if (sum <= 0) return WholeResult::undefined();
  const auto high = static_cast<double>(sum);
  const std::array parts{high, static_cast<double>(sum - static_cast<Whole>(high))};
  const WholeResult result =
      WholeResult::of(static_cast<Whole>(rounded_to_double(exact_log_of_sum, parts)));
  return sum > type.highest() ? WholeResult{result.wrapped, kNan} : result.through_floats();
}

// The largest value is taken out of the sum, so that nothing overflows.
Real exact_log_sum_exp(Values values, int bits) {
  double top = -kInfinity;
  for (const double value : values) top = std::isnan(value) || value > top ? value : top;
  if (!std::isfinite(top)) return {top, bits};
  Real rest(0, bits);
  bool has_passed_top = false;
  for (const double value : values) {
    if (value == top && !std::exchange(has_passed_top, true)) continue;
    rest += increasing(Real(value, bits) + -top, mpfr_exp);
  }
  return increasing(rest, mpfr_log1p) + top;
}

// Allows the sum with or without the largest value taken out, as long as the result is finite.
Interval enclose_log_sum_exp(Ranges ranges, const ErrorModel& model) {
  double top = -kInfinity;
  for (const Interval range : ranges) {
    if (!is_ordered(range)) return Interval::unbounded();
    top = std::max(top, range.high);
  }
  if (!std::isfinite(top)) return Interval::unbounded();
  RunningSum sum;
  for (const Interval range : ranges) {
    if (range.high - top < -1000) {
      sum.include({0, DBL_MIN});
      continue;
    }
    const Interval exponent = range - Interval::point(top);
    const double moved = (model.storage + 2 * model.accumulator) * exponent.magnitude();
    const Interval term = increasing(widen(exponent, moved), {}, std::exp);
    sum.include(widen(term, model.activation * term.high));
  }
  const Interval logarithm = increasing(sum.enclose(model), model, std::log);
  return widen(logarithm + Interval::point(top), model.activation * std::abs(top));
}

WholeResult whole_log_sum_exp(Wholes values, const TypeInfo& /*type*/) {
  if (values.empty()) return WholeResult::undefined();
  const Whole top = std::ranges::max(values);
  std::vector<double> below;
  for (const Whole value : values) below.push_back(static_cast<double>(value - top));
  const Whole floor = top + static_cast<Whole>(rounded_to_double(exact_log_sum_exp, below));
  // The result for several values is never whole, so truncation raises a negative one.
  return WholeResult::of(floor < 0 && values.size() > 1 ? floor + 1 : floor).through_floats();
}

WholeWriter apply_to_integers(const Formula& formula, const Tensor& data, const Groups& groups,
                              const Shape& shape) {
  WholeWriter y(data.type(), shape);
  std::vector<Whole> values;
  for (int64_t i = 0; i < groups.count(); ++i) {
    groups.gather(i, values, [&](int64_t at) { return whole_at(data, at); });
    y.set(i, formula.on_integers(values, data.type_info()));
  }
  return y;
}

// Takes each result from `quick(enclosure)`, or from the definition where that gives none.
Tensor apply_to_floats(const Formula& formula, const Tensor& data, const Groups& groups,
                       const Shape& shape,
                       const std::function<std::optional<double>(Interval)>& quick) {
  const RealReader x(data);
  RealWriter y(data.type(), shape);
  Intervals points;
  std::vector<double> values;
  for (int64_t i = 0; i < groups.count(); ++i) {
    groups.gather(i, points, [&](int64_t at) { return Interval::point(x[at]); });
    std::optional<double> result = quick(formula.enclose(points, {}));
    if (!result) {
      groups.gather(i, values, [&](int64_t at) { return x[at]; });
      result = correctly_rounded(data.type_info().format,
                                 [&](int bits) { return formula.exact(values, bits); });
    }
    y.set(i, *result);
  }
  return y.take();
}

}  // namespace

Tensor Formula::evaluate(const Tensor& data, const Groups& groups, const Shape& shape,
                         const EvaluationOptions& options) const {
  if (data.type_info().is_integer()) return apply_to_integers(*this, data, groups, shape).tensor();
  return apply_to_floats(*this, data, groups, shape, [&](Interval enclosure) {
    return options.definition_only ? std::nullopt : decide_quickly(enclosure, data.type_info());
  });
}

Bound Formula::bound(const Bound& data, const Groups& groups, const Shape& shape,
                     const ErrorModel& model) const {
  const RangeReader x(data, model);
  Intervals members;
  if (data.nominal().type_info().is_integer()) {
    WholeWriter y = apply_to_integers(*this, data.nominal(), groups, shape);
    for (int64_t i = 0; !data.exact() && i < groups.count(); ++i) {
      groups.gather(i, members, [&](int64_t at) { return x[at]; });
      if (!std::ranges::all_of(members, is_point)) y.allow(i, widen(enclose(members, {}), 1));
    }
    return y.bound();
  }
  Intervals ranges(groups.count());
  for (int64_t i = 0; i < groups.count(); ++i) {
    groups.gather(i, members, [&](int64_t at) { return x[at]; });
    const Interval result = enclose(members, model);
    ranges[i] = with_sign_of(result, model.store(result));
  }
  const auto middle = [](Interval enclosure) {
    return enclosure.bounded() ? std::optional(enclosure.middle()) : std::nullopt;
  };
  return {apply_to_floats(*this, data.nominal(), groups, shape, middle), std::move(ranges)};
}

constinit const Formula kSum{exact_total<RunningSum>, enclose_total<RunningSum>,
                             whole_total<RunningSum>};
constinit const Formula kMean{exact_mean, enclose_mean, whole_mean};
constinit const Formula kSumOfMagnitudes{exact_magnitudes, enclose_magnitudes, whole_magnitudes};
constinit const Formula kSumOfSquares{exact_squares, enclose_squares, whole_squares};
constinit const Formula kEuclideanNorm{exact_norm, enclose_norm, whole_norm};
constinit const Formula kLogOfSum{exact_log_of_sum, enclose_log_of_sum, whole_log_of_sum};
constinit const Formula kLogSumExp{exact_log_sum_exp, enclose_log_sum_exp, whole_log_sum_exp};
constinit const Formula kProduct{exact_total<RunningProduct>, enclose_total<RunningProduct>,
                                 whole_total<RunningProduct>};

}  // namespace opdiff::reduce
