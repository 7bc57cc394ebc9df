#include "reference_ops/numerics/rational.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/elementwise/broadcast.h"

namespace opdiff::elementwise {
namespace {

Pair power_operands(const Invocation& call) {
  require_number(call.input(0), "X");
  require_number(call.input(1), "Y");
  return Pair(call);
}

BigFloat big_float_at(const Tensor& tensor, int64_t i) {
  BigFloat value(tensor.real_at(i), 64);
  if (tensor.type_info().is_integer())
    mpfr_set_q(value.get(), rational_at(tensor, i).get_mpq_t(), MPFR_RNDN);
  return value;
}

// The power, rounded to odd at 128 bits, so that it can be rounded again.
BigFloat odd_power(const Pair& pair, int64_t i, int64_t j) {
  BigFloat odd(0, 127);
  const int lost =
      mpfr_pow(odd.get(), big_float_at(pair.a, i).get(), big_float_at(pair.b, j).get(), MPFR_RNDZ);
  mpfr_prec_round(odd.get(), 128, MPFR_RNDN);
  if (lost < 0) mpfr_nextabove(odd.get());
  if (lost > 0) mpfr_nextbelow(odd.get());
  return odd;
}

double power_in_double(double x, double y) { return y == 2 ? x * x : std::pow(x, y); }

std::optional<double> decide_power(double x, double y, const TypeInfo& type) {
  // A double may have lost the last bit of so large an integer, which decides the sign.
  if (!(std::abs(y) < 0x1p53)) return std::nullopt;
  const double near = power_in_double(x, y);
  if (y == 2 || x == 0 || !std::isfinite(x) || std::isnan(near)) return near + 0.0;
  return decide_quickly(around_libm(near), type);
}

// A result that is not whole is truncated.
WholeResult whole_power(const Pair& pair, int64_t i, int64_t j) {
  const double y = pair.b.real_at(j);
  const bool is_float = pair.b.type_info().is_float();
  if (is_float && !(std::trunc(y) == y && std::abs(y) < 0x1p63)) {
    const BigFloat real = odd_power(pair, i, j);
    const double near = mpfr_get_d(real.get(), MPFR_RNDZ);
    if (!(std::abs(near) < 0x1p63)) return WholeResult::undefined();
    return WholeResult::of(mpfr_get_si(real.get(), MPFR_RNDZ)).through_floats();
  }
  const Whole base = whole_at(pair.a, i);
  Whole exponent = is_float ? static_cast<Whole>(y) : whole_at(pair.b, j);
  if (exponent < 0 && base == 0) return WholeResult::undefined();
  if (exponent < 0 && base != 1 && base != -1) return {};
  WholeResult result = WholeResult::of(1);
  for (WholeResult square = WholeResult::of(base); exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = result * square;
    square = square * square;
  }
  return result;
}

Tensors evaluate_power(const Invocation& call) {
  const Pair pair = power_operands(call);
  const TypeInfo& type = pair.a.type_info();
  if (type.is_integer())
    return {pair.map_wholes(std::bind_front(whole_power, std::cref(pair))).tensor()};
  const RealReader x(pair.a);
  const RealReader y(pair.b);
  RealWriter result(type.type, pair.shape);
  for_each_element<2>(pair.runs(), [&](int64_t i, auto at) {
    const auto decided =
        call.options.definition_only ? std::nullopt : decide_power(x[at[0]], y[at[1]], type);
    result.set(i, decided ? *decided : odd_power(pair, at[0], at[1]).round(type.format));
  });
  return {result.take()};
}

// Allows exp(y·log x), whose error grows with y and with the logarithm of the result. That also
// covers repeated products, square roots and reciprocals.
[[gnu::flatten]] Interval enclose_power(Interval x, Interval y, const ErrorModel& model) {
  const bool is_whole = is_point(y) && (y.low == 2 || std::trunc(y.low) == y.low);
  if (!x.bounded() || !y.bounded() || (!is_whole && x.low < 0) || (x.contains(0) && y.low < 0) ||
      (y.magnitude() >= 0x1p53 && x.low < 0))
    return Interval::unbounded();
  if (x.is_zero() && y.low > 0) return {};
  // On either side of x = 0, the power is monotonic in each operand.
  const auto along_x = [&](double exponent) {
    const Interval first = Interval::point(power_in_double(x.low, exponent));
    return is_point(x) ? first : hull(first, Interval::point(power_in_double(x.high, exponent)));
  };
  Interval real = is_point(y) ? along_x(y.low) : hull(along_x(y.low), along_x(y.high));
  if (x.contains(0) && y.high > 0) real = hull(real, {});
  if (!real.bounded()) return Interval::unbounded();
  const double size = real.magnitude();
  const int64_t binary_exponent = (std::bit_cast<int64_t>(size) >> 52) - 1023;
  const double logarithm = M_LN2 * static_cast<double>(std::abs(binary_exponent) + 1);
  const double relative = model.activation * (1 + (y.magnitude() + logarithm) / 2);
  return with_sign_of(real, stored(real, (relative + 32 * DBL_EPSILON) * size, model));
}

// Every float type holds a small whole exponent as it is.
Interval held_exponent(Interval y, const ErrorModel& model) {
  if (is_held_as_it_is(y, model)) return y;
  return is_point(y) && std::trunc(y.low) == y.low && std::abs(y.low) <= 256 ? y : model.load(y);
}

Bounds bound_power(const BoundInvocation& bounding) {
  const Pair pair = power_operands(bounding.call);
  const Bound& base = *bounding.inputs[0];
  const Bound& exponent = *bounding.inputs[1];
  if (pair.a.type_info().is_integer())
    return {pair.bound_wholes(base, exponent, std::bind_front(whole_power, std::cref(pair)))};
  const ErrorModel model = bounding.model();
  // An exponent of another type may first be converted to that of the base.
  const double conversion = pair.b.type() == pair.a.type() ? 0 : model.storage;
  ErrorModel converting = model;
  converting.operand += conversion;
  return only(Bound(pair.map_reals(pair.a.type(), power_in_double),
                    pair.map_ranges(base, exponent, {}, [&](Interval x, Interval y) {
                      return enclose_power(is_held_as_it_is(x, model) ? x : model.load(x),
                                           held_exponent(y, converting), model);
                    })));
}

}  // namespace

Operators power_operators() {
  return {{.op_type = "Pow",
           .family = "elementwise",
           .kind = OperatorKind::kElementwise,
           .inputs = {{"X", OperandRole::kTerm}, {"Y", OperandRole::kExponent}},
           .attributes = old_broadcast_attributes(),
           .infer =
               [](const Invocation& call) {
                 return power_operands(call).placeholder(call.input(0).type());
               },
           .evaluate = evaluate_power,
           .bound = bound_power}};
}

}  // namespace opdiff::elementwise
