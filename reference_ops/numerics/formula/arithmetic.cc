#include "reference_ops/numerics/formula/arithmetic.h"

#include <cstring>

#include "reference_ops/numerics/decide.h"

namespace opdiff::formula {
namespace {

// A float that is cast to an integer loses its fraction, and any but 0 is true.
double cast_value(const TypeInfo& type, double value) {
  if (type.kind == TypeKind::kBool) return value != 0 ? 1 : 0;
  return type.is_float() ? value : std::trunc(value);
}

Precision with_working_type(Precision precision, std::optional<ElementType> working_type) {
  if (!working_type) return precision;
  const auto coarsen = [](std::optional<ElementType>& part, ElementType type) {
    if (!part || info(*part).format.unit_roundoff() < info(type).format.unit_roundoff())
      part = type;
  };
  coarsen(precision.storage, *working_type);
  coarsen(precision.activation, *working_type);
  if (*working_type != ElementType::kFloat64) coarsen(precision.accumulator, ElementType::kFloat32);
  return precision;
}

}  // namespace

Elements::Elements(const Tensor* tensor) : tensor_(tensor) {
  if (tensor && tensor->type() == ElementType::kFloat32) floats_ = tensor->values<float>().data();
}

Results::Results(const Invocation& call, const Tensors& forms)
    : call_(call), inputs_(call.inputs.begin(), call.inputs.end()) {
  for (const Tensor& form : forms) {
    Tensor& tensor = tensors_.emplace_back(form.type(), form.shape());
    const bool is_float32 = form.type() == ElementType::kFloat32;
    floats_.push_back(is_float32 ? tensor.writable_values<float>().data() : nullptr);
  }
}

void Results::set_other(size_t slot, int64_t at, double value) {
  tensors_[slot].set_real(at, cast_value(tensors_[slot].type_info(), value));
}

void Results::copy(size_t slot, int64_t at, size_t from_slot, int64_t from) {
  const std::string_view bytes = call_.inputs[from_slot]->element_bytes(from);
  std::memcpy(tensors_[slot].writable_bytes() + at * bytes.size(), bytes.data(), bytes.size());
}

void FastPath::decide_other(size_t slot, int64_t at, Ball ball, double lowest) {
  const TypeInfo& type = results.tensors()[slot].type_info();
  Interval ends = ball.range();
  if (ends.bounded()) ends.low = std::max(ends.low, lowest);
  // Both ends of a range around 0 are true, but 0 is not.
  const bool may_be_false = type.kind == TypeKind::kBool && ends.contains(0) && !ends.is_zero();
  ends = map_ends(ends, [&](double end) { return cast_value(type, end); });
  const std::optional<double> value = decide(ends, type);
  if (value && !may_be_false) {
    results.set(slot, at, *value);
  } else {
    undecided.emplace_back(slot, at);
  }
}

void Definition::round(size_t slot, int64_t at, const Real& value) {
  const TypeInfo& type = results.tensors()[slot].type_info();
  const FloatFormat& wide = info(ElementType::kFloat64).format;
  const std::optional<double> result = type.is_integer()
                                           ? increasing(value, mpfr_rint_trunc).round(wide)
                                           : value.round(type.is_float() ? type.format : wide);
  if (!result) return;
  results.set(slot, at, *result);
  undecided.erase({slot, at});
}

Allowance::Allowance(const BoundInvocation& bounding, Results& results,
                     std::vector<Intervals>& ranges, std::optional<ElementType> working_type)
    : bounding(bounding), results_(results), ranges_(ranges) {
  const Precision precision = with_working_type(bounding.precision, working_type);
  model = ErrorModel::of(bounding.call.input(0).type(), precision);
  const bool computes_wider = model.accumulator < model.storage;
  largest_ = computes_wider && model.largest <= FLT_MAX ? FLT_MAX : model.largest;
  flushed_ = computes_wider ? FLT_MIN : model.flushed;
  const auto stored_as = [](const Tensor& tensor, const Precision& declared) {
    return Stored{tensor.type_info().is_float(), ErrorModel::of(tensor.type(), declared)};
  };
  for (const Bound* input : bounding.inputs) {
    Stored& load = loads_.emplace_back(input ? stored_as(input->nominal(), precision) : Stored{});
    load.keeps_normals = load.is_float && load.model.operand == 0;
    if (input && !input->exact()) load.inexact = input;
  }
  for (const Tensor& result : results.tensors())
    stored_.push_back(stored_as(result, bounding.precision));
}

void Allowance::copy(size_t slot, int64_t at, size_t from_slot, int64_t from) {
  results_.copy(slot, at, from_slot, from);
  ranges_[slot][at] = loaded(from_slot, from);
}

Interval Allowance::loaded(size_t slot, int64_t at) const {
  const Interval range = bounding.inputs[slot]->range(at);
  return loads_[slot].is_float ? loads_[slot].model.load(range) : range;
}

Interval Allowance::stored_range(size_t slot, Interval range) const {
  if (stored_[slot].is_float) return stored_[slot].model.store(range);
  const TypeInfo& type = results_.tensors()[slot].type_info();
  if (type.kind == TypeKind::kBool)
    return {range.contains(0) ? 0.0 : 1.0, range.is_zero() ? 0.0 : 1.0};
  const Interval whole = map_ends(range, [](double end) { return std::trunc(end); });
  const bool fits = whole.low >= static_cast<double>(type.lowest()) &&
                    whole.high <= static_cast<double>(type.highest());
  return fits ? whole : Interval::unbounded();
}

}  // namespace opdiff::formula
