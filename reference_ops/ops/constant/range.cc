#include "reference_ops/numerics/certainty.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

bool is_float_range(const Invocation& call) { return call.input(0).type_info().is_float(); }

constexpr Reading kRangeSpanRounded{"range_span_rounded", true,
                                    "limit - start is rounded before the elements are counted",
                                    is_float_range};
constexpr Reading kRangeLengthRounded{
    "range_length_rounded", true,
    "(limit - start) / delta is computed in floating point before it is rounded up",
    is_float_range};

Tensors infer_range(const Invocation& call) {
  using enum ElementType;
  const Tensor& start = call.input(0);
  require_type(start, "start", {kFloat32, kFloat64, kInt16, kInt32, kInt64, kFloat16, kBfloat16});
  const TypeInfo& type = start.type_info();
  if (type.is_float() && type.bits == 16) require_type_since(start, 27, call.opset);
  size_t slot = 0;
  for (const char* name : {"start", "limit", "delta"}) {
    const Tensor& input = call.input(slot++);
    require_same_type(start, "start", input, name);
    OPDIFF_REQUIRE(input.size() == 1, "{} must have 1 element, but has {}", name, input.size());
    OPDIFF_REQUIRE(std::isfinite(input.real_at(0)), "{} must be finite, but is {}", name,
                   input.real_at(0));
  }
  const Rational delta = rational_at(call.input(2), 0);
  OPDIFF_REQUIRE(delta != 0, "delta must not be 0");
  Rational steps = (rational_at(call.input(1), 0) - rational_at(start, 0)) / delta;
  if (type.is_float() && (call.reads(kRangeSpanRounded) || call.reads(kRangeLengthRounded))) {
    const TypeInfo& working = type.bits == 16 ? info(kFloat32) : type;
    double rounded =
        working.round(call.input(1).real_at(0) - start.real_at(0)) / call.input(2).real_at(0);
    if (call.reads(kRangeLengthRounded)) rounded = working.round(rounded);
    if (std::isfinite(rounded)) steps = rounded;
  }
  const mpz_class count = steps > 0 ? ceil_of(steps) : mpz_class(0);
  return {Tensor::placeholder(type.type, {count.fits_slong_p() ? count.get_si() : INT64_MAX})};
}

Tensors evaluate_range(const Invocation& call) {
  const Tensor& start = call.input(0);
  const Tensor& delta = call.input(2);
  Tensor result(start.type(), infer_range(call)[0].shape());
  const TypeInfo& type = result.type_info();
  for (int64_t i = 0; i < result.size(); ++i) {
    if (type.is_integer()) {
      // The product may wrap round, but the sum lies between start and limit.
      result.set_bits(i, start.bits_at(0) + static_cast<uint64_t>(i) * delta.bits_at(0));
      continue;
    }
    const Interval enclosure =
        Interval::point(start.real_at(0)) +
        Interval::point(static_cast<double>(i)) * Interval::point(delta.real_at(0));
    const std::optional<double> value =
        call.options.definition_only ? std::nullopt : decide(enclosure, type);
    if (value) {
      result.set_real(i, *value);
    } else {
      set_rational(result, i, rational_at(start, 0) + rational_at(delta, 0) * i);
    }
  }
  return {result};
}

// A backend may multiply, or add delta again and again. The latter rounds once for each element.
Bounds bound_range(const BoundInvocation& bounding) {
  const Tensors nominal = evaluate_range(bounding.call);
  if (!std::ranges::all_of(bounding.inputs, is_certain)) return any_values_for(nominal);
  const Tensor& result = nominal[0];
  if (result.type_info().is_integer() || result.size() == 0) return {Bound(result)};
  const ErrorModel model = bounding.model();
  const double start = bounding.call.input(0).real_at(0);
  const double delta = bounding.call.input(2).real_at(0);
  const double reach = std::abs(start) + static_cast<double>(result.size()) * std::abs(delta);
  // Whole numbers that the storage holds are added without error.
  if (start == std::trunc(start) && delta == std::trunc(delta) && reach * model.storage <= 1)
    return {Bound(result)};
  const bool adds_in_float32 =
      result.type_info().bits == 16 && attribute_of<int64_t>(bounding.call.node, "stash_type") == 1;
  const double roundoff =
      adds_in_float32 ? model.accumulator : std::max(model.accumulator, model.storage);
  const Interval first = model.load(Interval::point(start));
  const Interval step = model.load(Interval::point(delta));
  Intervals ranges(result.size());
  double drift = 0;
  for (int64_t i = 0; i < result.size(); ++i) {
    const Interval offset = Interval::point(static_cast<double>(i)) * step;
    const Interval value = first + offset;
    if (i > 0) drift += roundoff * (value.magnitude() + drift);
    ranges[i] = model.store(widen(value, std::max(drift, roundoff * offset.magnitude())));
  }
  return {Bound(result, std::move(ranges))};
}

}  // namespace

Operators range_operators() {
  using enum OperandRole;
  return {{.op_type = "Range",
           .since = 11,
           .family = "constant",
           .kind = OperatorKind::kElementwise,
           .inputs = {{"start", kSetting}, {"limit", kSetting}, {"delta", kSetting}},
           .attributes = {{.name = "stash_type", .since = 27, .default_value = 1}},
           .readings = {&kRangeSpanRounded, &kRangeLengthRounded},
           .infer = infer_range,
           .evaluate = evaluate_range,
           .bound = bound_range,
           .has_precision_causes = false}};
}

}  // namespace opdiff
