#include "reference_ops/numerics/contraction/sum_bounds.h"

#include "reference_ops/core/threads.h"
#include "reference_ops/numerics/contraction/blocked.h"
#include "reference_ops/numerics/contraction/rounded_sums.h"

namespace opdiff {
namespace {

// Besides the additions of its sum, a term may meet those of c and of a fused Add, the product with
// alpha, and three roundings when a BatchNormalization or a scale is folded into the weights.
constexpr int64_t kRoundingsAroundASum = 6;

// An operand as its nominal values, and how far a backend's values may lie from them.
struct CentredOperand {
  CentredOperand(const Bound& given, const ErrorModel& allowed)
      : bound(given), model(allowed), centres(as_factor(given.nominal())) {
    is_certain = bound.exact() && model.operand == 0 && !may_be_flushed();
  }

  template <class Element>
  [[nodiscard]] bool has_element_below(double limit) const {
    const auto smallest = static_cast<Element>(limit);
    int found = 0;
    for (const Element value : centres.values<Element>())
      found |= static_cast<int>(value != 0) & static_cast<int>(std::abs(value) < smallest);
    return found != 0;
  }
  [[nodiscard]] bool may_be_flushed() const {
    return centres.type() == ElementType::kFloat32 ? has_element_below<float>(model.flushed)
                                                   : has_element_below<double>(model.flushed);
  }

  // A float64 tensor of of_centre · |centre| + of_radius · radius.
  [[nodiscard]] Tensor spread(double of_centre, double of_radius) const {
    Tensor result = Tensor::unwritten(ElementType::kFloat64, centres.shape());
    const std::span<double> spreads = result.writable_values<double>();
    const float* floats =
        centres.type() == ElementType::kFloat32 ? centres.values<float>().data() : nullptr;
    parallel_for(result.size(), int64_t{1} << 16, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const double centre = floats ? floats[i] : centres.values<double>()[i];
        const Interval range = model.load(bound.exact() ? Interval::point(centre) : bound.range(i));
        const double radius = std::max(range.high - centre, centre - range.low);
        spreads[i] = of_centre * std::abs(centre) + of_radius * radius;
      }
    });
    return result;
  }

  const Bound& bound;
  const ErrorModel& model;
  Tensor centres;
  bool is_certain;
};

// With radii ra and rb, and a relative error e, a term is off by at most
//   |a| · (e·|b| + (1 + e)·rb) + (1 + e)·ra · (|b| + rb).
// This leaves the sum of that in the high end of each range.
Intervals radii_of_sums(const ProductSums& sums, const CentredOperand& a, const CentredOperand& b,
                        double error) {
  Intervals ranges(element_count(sums.shape));
  const auto add = [&](const Tensor& left, const Tensor& right, double factor) {
    multiply_in_blocks(sums, left, right, TermSigns::kDropped, [&](const SumRow& row) {
      Interval* of_row = &ranges[row.start.y];
      const double* sum = row.sums;
      for (const Offsets& column : row.columns.offsets) of_row[column.y].high += factor * *sum++;
    });
  };
  if (a.is_certain && b.is_certain) {
    add(a.centres, b.centres, error);
  } else if (b.is_certain) {
    add(a.spread(error, 1 + error), b.centres, 1);
  } else {
    add(a.centres, b.spread(error, 1 + error), 1);
    if (!a.is_certain) add(a.spread(0, 1 + error), b.spread(1, 1), 1);
  }
  return ranges;
}

Bound bound_integer_sums(const ProductSums& sums, const SumOperands& operands) {
  const auto& [a, b, c, extra_error] = operands;
  const Tensor nominal =
      rounded_sums(sums, a.nominal(), b.nominal(), c ? &c->nominal() : nullptr, false);
  if (!a.exact() || !b.exact() || (c && !c->exact()))
    return {nominal, Intervals(nominal.size(), Interval::unbounded())};
  std::vector<double> reals(nominal.size());
  const Tensor* addends = c ? &c->nominal() : nullptr;
  multiply_in_blocks(sums, as_factor(a.nominal()), as_factor(b.nominal()), TermSigns::kKept,
                     [&](const SumRow& row) {
                       for (int64_t j = 0; j < row.columns.count; ++j)
                         reals[row.at(j).y] =
                             row.sums[j] + (addends ? addends->real_at(row.at(j).c) : 0);
                     });
  return Bound::unless_overflowed(nominal, reals);
}

// A nominal value, and how far from it a backend's may lie.
struct CentredValue {
  double centre = 0;
  double radius = 0;

  static CentredValue of(double centre, Interval range) {
    return {centre, std::max(range.high - centre, centre - range.low)};
  }
};

// beta · c for each element of c, with its share of the sum's error. Without c it is one zero.
std::vector<CentredValue> addends_of(const Bound* c, double beta, const ErrorModel& model,
                                     double error) {
  std::vector<CentredValue> addends(c ? c->nominal().size() : 1);
  const Interval factor = model.load(Interval::point(beta));
  for (int64_t i = 0; c && i < std::ssize(addends); ++i) {
    const Interval range = factor * model.load(c->range(i));
    addends[i] =
        CentredValue::of(beta * c->nominal().real_at(i), widen(range, error * range.magnitude()));
  }
  return addends;
}

// Turns each sum and its radius into the range and the nominal value of a stored result.
struct SumFinisher {
  template <class Nominal>
  void finish(const SumRow& row, Nominal* nominals) const {
    const SumFinisher own = *this;  // which no store below can change
    const Offsets start = row.start;
    const std::span<const Offsets> columns = row.columns.offsets;
    for (size_t j = 0; j < columns.size(); ++j) {
      const int64_t at = start.y + columns[j].y;
      const CentredValue addend = own.addends[own.has_addends ? start.c + columns[j].c : 0];
      double radius = own.ranges[at].high * own.growth + (own.extra ? own.extra[at] : 0);
      radius += radius > own.exact_radius ? own.underflow : 0;
      const double reach = std::abs(row.sums[j]) + radius;
      const double value = own.alpha.centre * row.sums[j] + addend.centre;
      double error = std::abs(own.alpha.centre) * radius + own.alpha.radius * reach + addend.radius;
      const double magnitude = std::abs(value) + error;
      error = (error + own.storage * magnitude + (magnitude > 0 ? own.flushed : 0)) * own.growth;
      // A NaN fails each of these tests.
      const bool fits = radius <= own.widest && reach <= own.largest && magnitude <= own.largest;
      own.ranges[at] = fits ? Interval{value - error, value + error} : Interval::unbounded();
      nominals[at] = static_cast<Nominal>(value);
    }
  }

  Interval* ranges;
  const CentredValue* addends;
  bool has_addends;
  const double* extra;
  CentredValue alpha;
  double growth;        // covers our own roundings of a radius
  double exact_radius;  // up to this radius, all terms are zero
  double underflow;     // what flushing may take from all terms
  double widest;        // beyond this radius, a partial sum may overflow
  double storage;
  double flushed;
  double largest;
};

}  // namespace

Bound bound_sums(const ProductSums& sums, const SumOperands& operands, const ErrorModel& model) {
  const TypeInfo& type = operands.a.nominal().type_info();
  if (type.is_integer()) return bound_integer_sums(sums, operands);
  const CentredOperand a(operands.a, model);
  const CentredOperand b(operands.b, model);
  const auto terms = static_cast<double>(sums.terms);
  const double own_error = (terms + 8) * DBL_EPSILON;  // of our own sums, in double
  const double error = model.sum_error(terms + kRoundingsAroundASum) + own_error;
  Intervals ranges = radii_of_sums(sums, a, b, error);

  const std::vector<CentredValue> addends = addends_of(operands.c, sums.beta, model, error);
  const SumFinisher finisher{
      .ranges = ranges.data(),
      .addends = addends.data(),
      .has_addends = operands.c != nullptr,
      .extra = operands.extra_error ? operands.extra_error->values<double>().data() : nullptr,
      .alpha = CentredValue::of(sums.alpha, model.load(Interval::point(sums.alpha))),
      .growth = 1 + own_error,
      .exact_radius = type.bits == 64 ? -1.0 : 0.0,  // products of doubles may underflow here too
      .underflow = terms * model.flushed,
      .widest = error * std::max<double>(model.largest, FLT_MAX),
      .storage = model.storage + 2 * DBL_EPSILON,
      .flushed = model.flushed,
      .largest = model.largest};
  const bool is_float32 = type.type == ElementType::kFloat32;
  Tensor nominal = Tensor::unwritten(is_float32 ? type.type : ElementType::kFloat64, sums.shape);
  void* nominals = nominal.writable_bytes();
  multiply_in_blocks(sums, a.centres, b.centres, TermSigns::kKept, [&](const SumRow& row) {
    if (is_float32) return finisher.finish(row, static_cast<float*>(nominals));
    finisher.finish(row, static_cast<double*>(nominals));
  });
  if (type.bits == 16) nominal = Tensor::from_reals(type.type, sums.shape, nominal.reals());
  Bound result(std::move(nominal), std::move(ranges));
  result.summed_terms = std::max<int64_t>(sums.terms, 1);
  return result;
}

}  // namespace opdiff
