// Matrix products and convolutions of quantised operands. Their sums are exact.

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/contraction/blocked.h"
#include "reference_ops/numerics/contraction/sum_bounds.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/conv/geometry.h"
#include "reference_ops/ops/matmul/matmul.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Calls `visit(i, position)` for each element i of a tensor, with the position of its parameter.
template <class Visit>
void for_each_parameter(const Shape& shape, const Shape& of_parameter, Visit visit) {
  const int64_t size = element_count(shape);
  if (size == 0) return;
  const Ints steps = broadcast_steps(of_parameter, shape);
  // The last axes make one run if they share a parameter, and else the last one does.
  size_t outer = shape.size();
  while (outer > 0 && steps[outer - 1] == 0) --outer;
  const int64_t step = outer > 0 && outer == shape.size() ? 1 : 0;
  outer -= step;
  const int64_t run = element_count(std::span(shape).subspan(outer));
  const Shape runs(shape.begin(), shape.begin() + static_cast<int64_t>(outer));
  Ints index(outer);
  for (int64_t first = 0; first < size; first += run, advance(index, runs)) {
    int64_t start = 0;
    for (size_t axis = 0; axis < outer; ++axis) start += index[axis] * steps[axis];
    if (step == 0) {
      for (int64_t i = 0; i < run; ++i) visit(first + i, start);
    } else {
      for (int64_t i = 0; i < run; ++i) visit(first + i, start + i);
    }
  }
}

// A quantised input: its slots, and the shapes in which its parameters broadcast.
struct QuantizedFactor {
  size_t values;
  size_t zero_point;
  Shape zero_point_shape{};
  Shape scale_shape{};  // against the result
};

struct QuantizedProduct {
  ProductSums sums;
  QuantizedFactor a;
  QuantizedFactor b;
  bool is_requantized;  // as in QLinearConv, where each scale comes just before its zero point
};

constexpr size_t kResultScale = 6;
constexpr size_t kResultZeroPoint = 7;
constexpr size_t kQuantizedBias = 8;

std::string_view slot_name(const Invocation& call, size_t slot) {
  return operator_named(call.node.op_type).input(slot).name;
}

void require_quantized_type(const Invocation& call, size_t slot, bool takes_float8) {
  using enum ElementType;
  if (!takes_float8) return require_type(call.input(slot), slot_name(call, slot), {kInt8, kUint8});
  require_type(call.input(slot), slot_name(call, slot),
               {kInt8, kUint8, kFloat8E4m3fn, kFloat8E4m3fnuz, kFloat8E5m2, kFloat8E5m2fnuz});
}

void check_quantized_types(const Invocation& call, const QuantizedProduct& product,
                           bool takes_float8) {
  for (const QuantizedFactor* factor : {&product.a, &product.b}) {
    require_quantized_type(call, factor->values, takes_float8);
    if (!product.is_requantized && !call.optional_input(factor->zero_point)) continue;
    require_same_type(call.input(factor->values), slot_name(call, factor->values),
                      call.input(factor->zero_point), slot_name(call, factor->zero_point));
  }
  if (!product.is_requantized) return;
  require_quantized_type(call, kResultZeroPoint, takes_float8);
  using enum ElementType;
  const Tensor& scale = call.input(kResultScale);
  if (takes_float8) require_type(scale, "y_scale", {kFloat32, kFloat16, kBfloat16});
  if (!takes_float8) require_type(scale, "y_scale", {kFloat32});
  for (const size_t slot : {product.a.values + 1, product.b.values + 1})
    require_same_type(call.input(slot), slot_name(call, slot), scale, "y_scale");
  OPDIFF_REQUIRE(scale.size() == 1 && call.input(kResultZeroPoint).size() == 1,
                 "y_scale and y_zero_point must be scalars, but have shapes {} and {}",
                 to_text(scale.shape()), to_text(call.input(kResultZeroPoint).shape()));
}

// The shape in which a scale or zero point broadcasts: that of a scalar, or else of `each`, which
// has one entry for each row, column or channel. A vector stands for the axis `along`.
Shape parameter_shape(const Invocation& call, size_t slot, const Shape& each, size_t along) {
  const Tensor* given = call.optional_input(slot);
  if (!given || given->size() == 1) return {};
  Shape shape = given->shape();
  if (shape.size() == 1 && along < each.size()) shape.resize(each.size() - along, 1);
  const auto fits = [](int64_t length, int64_t wanted) { return length == 1 || length == wanted; };
  OPDIFF_REQUIRE(
      shape.size() <= each.size() && std::equal(shape.rbegin(), shape.rend(), each.rbegin(), fits),
      "{} must be a scalar{}, but has shape {}", slot_name(call, slot),
      each.empty() ? "" : " or fit the shape " + to_text(each), to_text(given->shape()));
  return shape;
}

template <bool kIsRequantized>
QuantizedProduct plan_quantized_matmul(const Invocation& call) {
  QuantizedFactor a{0, 2};
  QuantizedFactor b = kIsRequantized ? QuantizedFactor{3, 5} : QuantizedFactor{1, 3};
  const Shape& left = call.input(a.values).shape();
  const Shape& right = call.input(b.values).shape();
  ProductSums sums = matmul_sums(left, right);
  Shape rows = left.size() == 1 ? Shape{} : left;
  Shape columns = right.size() == 1 ? Shape{} : right;
  if (!rows.empty()) rows.back() = 1;
  if (!columns.empty()) columns[columns.size() - 2] = 1;
  a.zero_point_shape = parameter_shape(call, a.zero_point, rows, rows.size() - 2);
  b.zero_point_shape = parameter_shape(call, b.zero_point, columns, columns.size() - 1);
  if (kIsRequantized) {
    a.scale_shape = parameter_shape(call, a.values + 1, rows, rows.size() - 2);
    b.scale_shape = parameter_shape(call, b.values + 1, columns, columns.size() - 1);
    // The result has no axis for the outer one that a vector lacks.
    if (right.size() == 1 && !a.scale_shape.empty()) a.scale_shape.pop_back();
    if (left.size() == 1 && b.scale_shape.size() > 1) b.scale_shape.erase(b.scale_shape.end() - 2);
  }
  QuantizedProduct product{std::move(sums), a, b, kIsRequantized};
  check_quantized_types(call, product, call.opset >= 21 && kIsRequantized);
  return product;
}

template <bool kIsRequantized>
QuantizedProduct plan_quantized_conv(const Invocation& call) {
  QuantizedFactor x{0, 2};
  QuantizedFactor w = kIsRequantized ? QuantizedFactor{3, 5} : QuantizedFactor{1, 3};
  const Shape& weights = call.input(w.values).shape();
  const auto geometry = ConvGeometry::forward(call.node, call.input(0).shape(), weights);
  Shape filters(weights.size(), 1);
  filters[0] = weights[0];
  x.zero_point_shape = parameter_shape(call, x.zero_point, {}, 0);
  w.zero_point_shape = parameter_shape(call, w.zero_point, filters, 0);
  if (kIsRequantized) {
    filters.pop_back();
    x.scale_shape = parameter_shape(call, x.values + 1, {}, 0);
    w.scale_shape = parameter_shape(call, w.values + 1, filters, 0);
  }
  if (const Tensor* bias = call.optional_input(kQuantizedBias)) {
    require_type(*bias, "B", {ElementType::kInt32});
    geometry.check_bias(*bias);
  }
  QuantizedProduct product{geometry.sums(), w, x, kIsRequantized};
  check_quantized_types(call, product, false);
  return product;
}

// The values less their zero points, exactly: as float32 for integers, and float64 for floats.
Tensor steps_from_zero(const Invocation& call, const QuantizedFactor& factor) {
  const Tensor& values = call.input(factor.values);
  const Tensor* given = call.optional_input(factor.zero_point);
  const std::vector<double> zeros = given ? given->reals() : std::vector<double>{0};
  if (values.type_info().is_float()) {
    std::vector<double> steps = values.reals();
    for_each_parameter(values.shape(), factor.zero_point_shape,
                       [&](int64_t i, int64_t k) { steps[i] -= zeros[k]; });
    return Tensor::from_reals(ElementType::kFloat64, values.shape(), steps);
  }
  Tensor result = Tensor::unwritten(ElementType::kFloat32, values.shape());
  float* __restrict steps = result.writable_values<float>().data();
  // Flipping the top bit makes an int8 the uint8 that is 128 larger.
  const int flip = values.type() == ElementType::kInt8 ? 128 : 0;
  std::vector<int32_t> offsets;
  for (const double zero : zeros) offsets.push_back(static_cast<int32_t>(zero) + flip);
  for_each_parameter(
      values.shape(), factor.zero_point_shape,
      [steps, flip, bytes = values.values<uint8_t>().data(), offset = offsets.data()](
          int64_t i, int64_t k) { steps[i] = static_cast<float>((bytes[i] ^ flip) - offset[k]); });
  return result;
}

// The sums with their bias, as float64. They are exact, unless the operands are floats.
Tensor accumulators(const Invocation& call, const QuantizedProduct& product) {
  Tensor result = Tensor::unwritten(ElementType::kFloat64, product.sums.shape);
  const std::span<double> y = result.writable_values<double>();
  const Tensor* given = call.optional_input(kQuantizedBias);
  const int32_t* bias = given ? given->values<int32_t>().data() : nullptr;
  multiply_in_blocks(product.sums, steps_from_zero(call, product.a),
                     steps_from_zero(call, product.b), TermSigns::kKept, [&](const SumRow& row) {
                       for (int64_t j = 0; j < row.columns.count; ++j)
                         y[row.at(j).y] = row.sums[j] + (bias ? bias[row.at(j).c] : 0);
                     });
  return result;
}

// Rounds steps of the result, adds the zero point and saturates. It does not decrease.
struct StepRounder {
  explicit StepRounder(const Tensor& zero)
      : floats(zero.type_info().is_float() ? &zero.type_info().format : nullptr),
        zero_point(zero.real_at(0)),
        lowest(floats ? -floats->largest : static_cast<double>(zero.type_info().lowest())),
        highest(floats ? floats->largest : static_cast<double>(zero.type_info().highest())) {}

  double operator()(double steps) const {
    if (floats) return floats->round(std::clamp(steps + zero_point, lowest, highest));
    constexpr double kRounder = 0x1.8p52;  // adding it leaves no fraction, and ties go to even
    const double whole = steps + kRounder - kRounder + zero_point;
    return std::isnan(whole) ? 0 : std::min(std::max(whole, lowest), highest);
  }

  const FloatFormat* floats;  // null for integers
  double zero_point;
  double lowest;
  double highest;
};

// The factors that take the sums to steps of the result.
struct Requantizer {
  Requantizer(const Invocation& call, const QuantizedProduct& product)
      : shape(broadcast_shapes(product.a.scale_shape, product.b.scale_shape)),
        in_a(broadcast_positions(product.a.scale_shape, shape)),
        in_b(broadcast_positions(product.b.scale_shape, shape)),
        result_scale(call.input(kResultScale).real_at(0)),
        type(call.input(kResultZeroPoint).type_info()),
        quantized(call.input(kResultZeroPoint)) {
    for (size_t k = 0; k < in_a.size(); ++k) {
      scales.push_back(call.input(product.a.values + 1).real_at(in_a[k]) *
                       call.input(product.b.values + 1).real_at(in_b[k]));
      factors.push_back(scales.back() / result_scale);
    }
  }

  [[nodiscard]] double exactly(const Rational& sum, int64_t k) const {
    const Rational steps = sum * scales[k] / result_scale;
    Tensor rounded(type.is_float() ? type.type : ElementType::kInt32, {});
    if (type.is_float()) {
      set_rational(
          rounded, 0,
          std::clamp<Rational>(steps + quantized.zero_point, quantized.lowest, quantized.highest));
      return rounded.real_at(0);
    }
    set_rational(rounded, 0, steps);
    return quantized(rounded.real_at(0));
  }

  Shape shape;
  Ints in_a;  // the positions of the operands' scales
  Ints in_b;
  double result_scale;
  const TypeInfo& type;
  StepRounder quantized;
  std::vector<double> scales{};  // the exact products of the operands' scales
  std::vector<double> factors{};
};

bool has_float_operand(const Invocation& call, const QuantizedProduct& product) {
  return call.input(product.a.values).type_info().is_float() ||
         call.input(product.b.values).type_info().is_float();
}

// A double cannot hold every sum of products of 8-bit floats. One that is not finite is left as 0.
std::vector<Rational> rational_sums(const Invocation& call, const QuantizedProduct& product,
                                    std::span<const double> rounded) {
  const Tensor a = steps_from_zero(call, product.a);
  const Tensor b = steps_from_zero(call, product.b);
  std::vector<Rational> sums(rounded.size());
  for_each_sum(product.sums, [&](const Offsets& at, const TermPositions& terms) {
    if (!std::isfinite(rounded[at.y])) return;
    for (const auto& [in_a, in_b] : terms) sums[at.y] += rational_at(a, in_a) * b.real_at(in_b);
  });
  return sums;
}

Tensor finish_accumulators(const Invocation& call, const QuantizedProduct& product,
                           const Tensor& accumulated) {
  const std::span<const double> sums = accumulated.values<double>();
  if (!product.is_requantized) {
    Tensor y = Tensor::unwritten(ElementType::kInt32, product.sums.shape);
    std::ranges::transform(sums, y.writable_values<int32_t>().begin(), [](double sum) {
      return static_cast<int32_t>(static_cast<int64_t>(sum));
    });
    return y;
  }
  const Requantizer to(call, product);
  const std::vector<Rational> exact = has_float_operand(call, product)
                                          ? rational_sums(call, product, sums)
                                          : std::vector<Rational>();
  const bool needs_rationals = call.options.definition_only || !exact.empty() || to.type.is_float();
  Tensor y = Tensor::unwritten(to.type.type, product.sums.shape);
  char* bytes = y.writable_bytes();
  const bool has_rationals = std::isfinite(to.result_scale) && !std::isnan(to.quantized.zero_point);
  const auto carefully = [&](int64_t i, int64_t k) {
    const double steps = sums[i] * to.factors[k];
    const double value = has_rationals && std::isfinite(steps)
                             ? to.exactly(exact.empty() ? Rational(sums[i]) : exact[i], k)
                             : to.quantized(steps);
    return to.type.is_float() ? static_cast<int>(to.type.format.encode(value))
                              : static_cast<int>(value);
  };
  for_each_parameter(
      y.shape(), to.shape,
      [=, &carefully, quantized = to.quantized, factors = to.factors.data()](int64_t i, int64_t k) {
        const double steps = sums[i] * factors[k];
        const double value = quantized(steps * (1 - 4 * DBL_EPSILON));
        const bool is_decided =
            !needs_rationals && value == quantized(steps * (1 + 4 * DBL_EPSILON));
        bytes[i] = static_cast<char>(is_decided ? static_cast<int>(value) : carefully(i, k));
      });
  return y;
}

// Whether the sums are certain: they are of integers, and none of those is in doubt.
bool has_exact_sums(const BoundInvocation& bounding, const QuantizedProduct& product) {
  return !has_float_operand(bounding.call, product) &&
         std::ranges::all_of(std::array{product.a.values, product.a.zero_point, product.b.values,
                                        product.b.zero_point, kQuantizedBias},
                             [&](size_t slot) {
                               return !bounding.call.optional_input(slot) ||
                                      bounding.inputs[slot]->exact();
                             });
}

Bound uncertain_steps(const BoundInvocation& bounding, const QuantizedFactor& factor) {
  Tensor steps = steps_from_zero(bounding.call, factor);
  const Bound& values = *bounding.inputs[factor.values];
  const Bound* zero = bounding.call.optional_input(factor.zero_point)
                          ? bounding.inputs[factor.zero_point]
                          : nullptr;
  if (values.exact() && (!zero || zero->exact())) return Bound(std::move(steps));
  Intervals ranges = values.ranges();
  const Intervals zeros = zero ? zero->ranges() : Intervals(1);
  for_each_parameter(steps.shape(), factor.zero_point_shape,
                     [&](int64_t i, int64_t k) { ranges[i] = ranges[i] - zeros[k]; });
  return {std::move(steps), std::move(ranges)};
}

// Integers are added exactly, and 8-bit floats in float32.
Intervals uncertain_accumulators(const BoundInvocation& bounding, const QuantizedProduct& product) {
  const bool is_float = has_float_operand(bounding.call, product);
  const Bound* bias =
      bounding.call.optional_input(kQuantizedBias) ? bounding.inputs[kQuantizedBias] : nullptr;
  Intervals ranges =
      bound_sums(
          product.sums,
          {uncertain_steps(bounding, product.a), uncertain_steps(bounding, product.b), bias},
          is_float ? ErrorModel::of(ElementType::kFloat32, bounding.precision) : ErrorModel{})
          .ranges();
  if (is_float) return ranges;
  for (Interval& range : ranges) range = {std::ceil(range.low), std::floor(range.high)};
  return ranges;
}

// A backend rounds the factor and its product with the sum, and may add the zero point first.
void requantize_ranges(const BoundInvocation& bounding, const QuantizedProduct& product,
                       Intervals& ranges) {
  const Requantizer to(bounding.call, product);
  const Bound& result_scale = *bounding.inputs[kResultScale];
  const ErrorModel model = ErrorModel::of(result_scale.nominal().type(), bounding.precision);
  Intervals factors;
  for (size_t k = 0; k < to.in_a.size(); ++k)
    factors.push_back(model.store(bounding.inputs[product.a.values + 1]->range(to.in_a[k]) *
                                      bounding.inputs[product.b.values + 1]->range(to.in_b[k]) /
                                      result_scale.range(0),
                                  6));
  const Interval zero = bounding.inputs[kResultZeroPoint]->range(0);
  const double slack = 4 * model.accumulator * (zero.magnitude() + (to.type.is_float() ? 0 : 1));
  const double shift = widen(zero - Interval::point(to.quantized.zero_point), slack).magnitude();
  for_each_parameter(
      product.sums.shape, to.shape, [&, shift, quantized = to.quantized](int64_t i, int64_t k) {
        // The factor's allowance is far more than these products are rounded.
        const auto [low, high] = ranges[i];
        const Interval steps = low == high ? Interval{low * factors[k].low, low * factors[k].high}
                                           : ranges[i] * factors[k];
        ranges[i] = steps.bounded() ? Interval{quantized(std::min(steps.low, steps.high) - shift),
                                               quantized(std::max(steps.low, steps.high) + shift)}
                                    : Interval::unbounded();
      });
}

Bound bound_quantized_product(const BoundInvocation& bounding, const QuantizedProduct& product) {
  const Tensor accumulated = accumulators(bounding.call, product);
  Tensor nominal = finish_accumulators(bounding.call, product, accumulated);
  const std::span<const double> sums = accumulated.values<double>();
  const auto fits = [](double sum) { return sum >= INT32_MIN && sum <= INT32_MAX; };
  const bool is_exact = has_exact_sums(bounding, product);
  if (is_exact && !product.is_requantized && std::ranges::all_of(sums, fits))
    return Bound(std::move(nominal));
  Intervals ranges = is_exact ? Intervals(sums.size()) : uncertain_accumulators(bounding, product);
  if (is_exact) std::ranges::transform(sums, ranges.begin(), Interval::point);
  if (!has_float_operand(bounding.call, product)) {
    for (Interval& range : ranges) {
      if (!fits(range.low) || !fits(range.high)) range = Interval::unbounded();
    }
  }
  if (product.is_requantized) requantize_ranges(bounding, product, ranges);
  return {std::move(nominal), std::move(ranges)};
}

Operator multiplying_quantized(QuantizedProduct (*plan)(const Invocation&), Operator op) {
  op.since = 10;
  op.kind = OperatorKind::kSumOfProducts;
  op.has_precision_causes = false;
  op.infer = [plan](const Invocation& call) {
    const QuantizedProduct product = plan(call);
    return Tensors{Tensor::placeholder(
        product.is_requantized ? call.input(kResultZeroPoint).type() : ElementType::kInt32,
        product.sums.shape)};
  };
  op.evaluate = [plan](const Invocation& call) {
    const QuantizedProduct product = plan(call);
    return Tensors{finish_accumulators(call, product, accumulators(call, product))};
  };
  op.bound = [plan](const BoundInvocation& bounding) {
    Bounds results;
    results.push_back(bound_quantized_product(bounding, plan(bounding.call)));
    return results;
  };
  return op;
}

}  // namespace

Operators quantized_product_operators() {
  using enum OperandRole;
  constexpr Arity kOptional = Arity::kOptional;
  return {
      multiplying_quantized(plan_quantized_matmul<false>,
                            {.op_type = "MatMulInteger",
                             .family = "matmul",
                             .inputs = {{"A", kData},
                                        {"B", kData},
                                        {"a_zero_point", kZeroPoint, kOptional},
                                        {"b_zero_point", kZeroPoint, kOptional}}}),
      multiplying_quantized(plan_quantized_conv<false>,
                            {.op_type = "ConvInteger",
                             .family = "conv",
                             .inputs = {{"x", kData},
                                        {"w", kData},
                                        {"x_zero_point", kZeroPoint, kOptional},
                                        {"w_zero_point", kZeroPoint, kOptional}},
                             .attributes = conv_attributes({conv_auto_pad()})}),
      multiplying_quantized(plan_quantized_matmul<true>,
                            {.op_type = "QLinearMatMul",
                             .family = "matmul",
                             .inputs = {{"a", kData},
                                        {"a_scale", kScale},
                                        {"a_zero_point", kZeroPoint},
                                        {"b", kData},
                                        {"b_scale", kScale},
                                        {"b_zero_point", kZeroPoint},
                                        {"y_scale", kScale},
                                        {"y_zero_point", kZeroPoint}}}),
      multiplying_quantized(plan_quantized_conv<true>,
                            {.op_type = "QLinearConv",
                             .family = "conv",
                             .inputs = {{"x", kData},
                                        {"x_scale", kScale},
                                        {"x_zero_point", kZeroPoint},
                                        {"w", kData},
                                        {"w_scale", kScale},
                                        {"w_zero_point", kZeroPoint},
                                        {"y_scale", kScale},
                                        {"y_zero_point", kZeroPoint},
                                        {"B", kData, kOptional}},
                             .attributes = conv_attributes({conv_auto_pad()})}),
  };
}

}  // namespace opdiff
