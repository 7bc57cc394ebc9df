#include "reference_ops/ops/resize/resize.h"

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/ops/resize/definition.h"
#include "reference_ops/ops/resize/enclosure.h"
#include "reference_ops/ops/resize/float32/planes.h"
#include "reference_ops/ops/resize/readings.h"
#include "reference_ops/ops/resize/whole_numbers.h"

namespace opdiff {
namespace {

// Where a backend's coordinate may lie, as far as choosing pixels goes. `side` is -1, 0 or 1.
struct Nudge {
  int side = 0;

  [[nodiscard]] Rational coordinate(const ResizeAxis& axis, int64_t j) const {
    if (side == 0 || axis.is_exact_in_float32(j)) return axis.coordinate(j);
    return axis.coordinate(j) + side * axis.coordinate_error(j, FLT_EPSILON / 2);
  }
};

// For each output element, whether `test(axis, j)` holds on any axis.
template <class Test>
std::vector<bool> on_any_axis(const ResizeGeometry& geometry, Test test) {
  std::vector<bool> result(element_count(geometry.output_shape));
  if (!geometry.parameters.crops() || result.empty()) return result;
  for (int64_t position = 0; position < std::ssize(geometry.axes); ++position) {
    const AroundAxis around(geometry.output_shape, position);
    for (int64_t j = 0; j < around.length; ++j) {
      if (!test(geometry.axes[position], j)) continue;
      for (int64_t outer = 0; outer < around.outer; ++outer) {
        std::fill_n(result.begin() + (outer * around.length + j) * around.inner, around.inner,
                    true);
      }
    }
  }
  return result;
}

std::vector<bool> extrapolated(const ResizeGeometry& geometry) {
  return on_any_axis(
      geometry, [](const ResizeAxis& axis, int64_t j) { return axis.outside(axis.coordinate(j)); });
}

Ints nearest_picks(const ResizeAxis& axis, Nudge nudge) {
  if (std::optional<Ints> whole = nudge.side == 0 ? whole_nearest_picks(axis) : std::nullopt)
    return std::move(*whole);
  Ints picks;
  for (int64_t j = 0; j < axis.out; ++j)
    picks.push_back(axis.nearest_index(nudge.coordinate(axis, j)));
  return picks;
}

Tensor pick_nearest(const ResizeGeometry& geometry, const Tensor& data) {
  std::map<int64_t, Ints> picks;
  for (int64_t position = 0; position < data.rank(); ++position) {
    const ResizeAxis& axis = geometry.axes[position];
    if (!axis.copies()) picks.emplace(position, nearest_picks(axis, {}));
  }
  return gather_grid(data, picks);
}

Tensor interpolate(const ResizeGeometry& geometry, const Invocation& call,
                   const std::vector<bool>& skipped) {
  const Tensor& x = *call.inputs[0];
  if (!call.options.definition_only) {
    if (std::optional<Tensor> y = interpolate_in_vectors(geometry, x)) return std::move(*y);
  }
  Tensor y(x.type(), geometry.output_shape);
  const Intervals enclosures = enclose_interpolation(geometry, Bound(x).ranges(), {});
  ResizeDefinition definition(geometry, x);
  for (int64_t i = 0; i < y.size(); ++i) {
    if (skipped[i]) continue;
    const std::optional<double> decided = decide(enclosures[i], x.type_info());
    if (decided && !call.options.definition_only) {
      y.set_real(i, *decided);
    } else {
      definition.compute(y, i);
    }
  }
  return y;
}

Intervals bound_nearest(const ResizeGeometry& geometry, Intervals values, Shape shape, int slack) {
  for (const int64_t position : resampling_order(geometry)) {
    const ResizeAxis& axis = geometry.axes[position];
    const Tensor positions = counting_tensor(shape);
    const Ints below = gather_along(positions, position, nearest_picks(axis, {-slack})).ints();
    const Ints above = gather_along(positions, position, nearest_picks(axis, {slack})).ints();
    Intervals picked(below.size());
    for (size_t i = 0; i < picked.size(); ++i) picked[i] = hull(values[below[i]], values[above[i]]);
    values = std::move(picked);
    shape[position] = axis.out;
  }
  return values;
}

Intervals bound_interpolation(const ResizeGeometry& geometry, Intervals values,
                              const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const TypeInfo& type = call.inputs[0]->type_info();
  ErrorModel model = bounding.model();
  const bool fixed_point = bounding.precision.fixed_point_resize;
  if (const Tensor* roi = call.optional_input(1);
      fixed_point && geometry.parameters.crops() && roi) {
    // The coordinates may be formed in the roi's own type.
    model.geometry = std::max(model.geometry, roi->type_info().format.unit_roundoff());
  }
  values = enclose_interpolation(geometry, std::move(values),
                                 {model, fixed_point ? &type : nullptr, call.options.readings});
  const bool truncates = call.reads(kTruncateIntegers);
  for (Interval& value : values) {
    value = model.store(value);
    if (type.is_float()) continue;
    value = map_ends(value, [&](double v) { return type.round(truncates ? std::trunc(v) : v); });
  }
  return values;
}

void bound_extrapolation(const ResizeGeometry& geometry, const Intervals& fill, int slack,
                         Intervals& values) {
  const auto sides_outside = [&](const ResizeAxis& axis, int64_t j) {
    return int{axis.outside(Nudge{-slack}.coordinate(axis, j))} +
           int{axis.outside(Nudge{slack}.coordinate(axis, j))};
  };
  const std::vector<bool> maybe = on_any_axis(
      geometry, [&](const ResizeAxis& axis, int64_t j) { return sides_outside(axis, j) > 0; });
  const std::vector<bool> surely = on_any_axis(geometry, [&](const ResizeAxis& axis, int64_t j) {
    return sides_outside(axis, j) == 2 && axis.outside(axis.coordinate(j));
  });
  for (size_t i = 0; i < values.size(); ++i) {
    if (maybe[i]) values[i] = surely[i] ? fill[i] : hull(fill[i], values[i]);
  }
}

// Adds what Resize and Upsample share.
Operator resizing(Operator op) {
  op.family = "resize";
  op.kind = OperatorKind::kSumOfProducts;
  op.readings = {&kFloat32Length,      &kScaleFromLengths,   &kFractionalAlignCorners,
                 &kRoiScalesLength,    &kInexactBoundary,    &kTruncateIntegers,
                 &kFloorWhenShrinking, &kOldNearestRounds,   &kOldHalfPixel,
                 &kUnitScaleIsCopied,  &kSameLengthIsCopied, &kOutsideTapsAreZero,
                 &kOutsideTapsMirror,  &kOutsideTapsWrap,    &kCoordinatesClamped};
  op.infer = [](const Invocation& call) {
    const ResizeGeometry geometry(call);
    return Tensors{Tensor::placeholder(call.inputs[0]->type(), geometry.output_shape)};
  };
  op.evaluate = [](const Invocation& call) {
    return Tensors{evaluate_resize(ResizeGeometry(call), call)};
  };
  op.bound = [](const BoundInvocation& bounding) {
    return Bounds{bound_resize(ResizeGeometry(bounding.call), bounding)};
  };
  op.only_copies = has_nearest_mode;
  op.keeps_quantization = true;
  return op;
}

}  // namespace

Tensor evaluate_resize(const ResizeGeometry& geometry, const Invocation& call) {
  const std::vector<bool> outside = extrapolated(geometry);
  Tensor y = geometry.parameters.mode == ResizeMode::kNearest
                 ? pick_nearest(geometry, *call.inputs[0])
                 : interpolate(geometry, call, outside);
  for (int64_t i = 0; geometry.parameters.crops() && i < y.size(); ++i) {
    if (outside[i]) y.set_real(i, geometry.parameters.extrapolation);
  }
  return y;
}

Bound bound_resize(const ResizeGeometry& geometry, const BoundInvocation& bounding) {
  const Bound& x = *bounding.inputs[0];
  const TypeInfo& type = x.nominal().type_info();
  const ErrorModel model = type.is_float() ? bounding.model() : ErrorModel{};
  const bool nearest = geometry.parameters.mode == ResizeMode::kNearest;
  const int slack = bounding.call.reads(kInexactBoundary) ? 1 : 0;
  // ONNX does not say how a float that the integer type cannot hold is converted to it.
  const double extrapolation = geometry.parameters.extrapolation;
  const bool is_fill_defined = !type.is_integer() || !geometry.parameters.crops() ||
                               type.round(extrapolation) == extrapolation;
  if (nearest && x.exact() && model.operand == 0 && slack == 0 && is_fill_defined) {
    return Bound(evaluate_resize(geometry, bounding.call));
  }

  Intervals values = nearest ? bound_nearest(geometry, x.loaded(model), x.nominal().shape(), slack)
                             : bound_interpolation(geometry, x.loaded(model), bounding);
  const Interval fill = is_fill_defined ? model.load(Interval::point(type.round(extrapolation)))
                                        : Interval::unbounded();
  Intervals fills(values.size(), fill);
  if (!nearest && geometry.parameters.crops() && fill.bounded()) {
    // A backend may fill on one axis, and then interpolate the filled values on the next.
    fills = bound_interpolation(geometry, Intervals(x.nominal().size(), fill), bounding);
  }
  bound_extrapolation(geometry, fills, slack, values);
  return {type.type, geometry.output_shape, std::move(values)};
}

Operators resize_operators() {
  using enum OperandRole;
  return {
      // In opset 10, Resize has the inputs of Upsample.
      resizing({.op_type = "Resize",
                .since = 10,
                .inputs = {{"X", kData},
                           {"roi", kSetting, Arity::kOptional},
                           {"scales", kSetting, Arity::kOptional},
                           {"sizes", kSetting, Arity::kOptional}},
                .attributes = {{.name = "mode", .choices = kResizeModes},
                               {.name = "coordinate_transformation_mode",
                                .since = 11,
                                .choices = kCoordinateModes},
                               {.name = "nearest_mode", .since = 11, .choices = kNearestModes},
                               {.name = "cubic_coeff_a", .since = 11, .default_value = -0.75F},
                               {.name = "exclude_outside", .since = 11, .default_value = 0},
                               {.name = "extrapolation_value", .since = 11, .default_value = 0.0F},
                               {.name = "antialias", .since = 18, .default_value = 0},
                               {.name = "axes", .since = 18, .layout = AttributeLayout::kList},
                               {.name = "keep_aspect_ratio_policy",
                                .since = 18,
                                .choices = kAspectPolicies}}}),
      resizing(
          {.op_type = "Upsample",
           .inputs = {{"X", kData}, {"scales", kSetting, Arity::kRequired, 9}},
           .attributes =
               {{.name = "mode", .choices = kOldResizeModes},
                {.name = "height_scale", .until = 6},
                {.name = "width_scale", .until = 6},
                {.name = "scales", .since = 7, .until = 8, .layout = AttributeLayout::kPerAxis}}}),
  };
}

}  // namespace opdiff
