#include <cstring>

#include "reference_ops/ops/elementwise/broadcast.h"

// The operators whose every result is one of their operands.
namespace opdiff::elementwise {
namespace {

// The larger or smaller of two values, or NaN if either is NaN.
template <bool kLargest>
double extreme_of(double a, double b) {
  return std::isnan(b) || (kLargest ? b > a : b < a) ? b : a;
}

template <bool kLargest>
Interval extreme_range(Interval a, Interval b) {
  if (!is_ordered(a) || !is_ordered(b)) return Interval::unbounded();
  return {extreme_of<kLargest>(a.low, b.low), extreme_of<kLargest>(a.high, b.high)};
}

template <bool kLargest>
Tensor extremes(const Pair& pair) {
  if (pair.a.type_info().is_float())
    return pair.map_reals(pair.a.type(),
                          [](double a, double b) { return extreme_of<kLargest>(a, b); });
  const auto extreme = [](Whole a, Whole b) {
    return WholeResult::of(kLargest ? std::max(a, b) : std::min(a, b));
  };
  return pair.map_wholes(pair.on_wholes(extreme)).tensor();
}

template <bool kLargest>
Bound bound_extremes(const Bound& a, const Bound& b, const ErrorModel& model) {
  const Pair pair(a.nominal(), b.nominal());
  Tensor nominal = extremes<kLargest>(pair);
  if (!nominal.type_info().is_float() && a.exact() && b.exact()) return Bound(nominal);
  return {std::move(nominal), pair.map_ranges(a, b, model, [](Interval x, Interval y) {
            return extreme_range<kLargest>(x, y);
          })};
}

Tensors infer_extreme(const Invocation& call) {
  const Tensor& first = call.input(0);
  require_number(first, "the input");
  return {Tensor::placeholder(first.type(), common_shape(call))};
}

template <bool kLargest>
Operator extreme_operator(std::string_view op_type, const std::vector<InputRule>& inputs) {
  const auto evaluate = [](const Invocation& call) {
    infer_extreme(call);
    Tensor result = call.input(0);
    for (size_t slot = 1; slot < call.inputs.size(); ++slot)
      result = extremes<kLargest>({result, call.input(slot)});
    return Tensors{result};
  };
  const auto bound = [](const BoundInvocation& bounding) {
    infer_extreme(bounding.call);
    const std::vector<const Bound*>& operands = bounding.inputs;
    Bound result = bound_extremes<kLargest>(*operands.front(), *operands.back(), bounding.model());
    for (size_t slot = 1; slot + 1 < operands.size(); ++slot)
      result = bound_extremes<kLargest>(result, *operands[slot], bounding.model());
    return only(std::move(result));
  };
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kSelect,
          .inputs = inputs,
          .infer = infer_extreme,
          .evaluate = evaluate,
          .bound = bound};
}

Tensors infer_clip(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_number(x, "input");
  for (const size_t slot : {1, 2}) {
    const Tensor* limit = call.optional_input(slot);
    if (!limit) continue;
    const std::string_view name = slot == 1 ? "min" : "max";
    OPDIFF_REQUIRE(call.opset >= 11, "{} is an input from opset 11, but the model has opset {}",
                   name, call.opset);
    require_same_type(x, "input", *limit, name);
    OPDIFF_REQUIRE(limit->size() == 1, "{} must be a scalar, but has shape {}", name,
                   to_text(limit->shape()));
  }
  return {Tensor::placeholder(x.type(), x.shape())};
}

// The lower limit for slot 1, and the upper for slot 2. An absent one is the end of the type.
Tensor clip_limit(const Invocation& call, size_t slot) {
  if (call.optional_input(slot)) return call.input(slot).reshaped({});
  const TypeInfo& type = call.input(0).type_info();
  const double largest = type.is_float() ? type.format.largest : kInfinity;
  double limit = slot == 1 ? -largest : largest;
  const char* name = slot == 1 ? "min" : "max";
  if (call.opset < 11 && (call.opset >= 6 || call.node.attributes.contains(name)))
    limit = std::clamp<double>(attribute_of<float>(call.node, name), -largest, largest);
  return Tensor::from_reals(type.type, {}, {limit});
}

Tensors evaluate_clip(const Invocation& call) {
  infer_clip(call);
  const Tensor& x = call.input(0);
  const Tensor low = clip_limit(call, 1);
  const Tensor high = clip_limit(call, 2);
  if (!x.type_info().is_float()) return {extremes<false>({extremes<true>({x, low}), high})};
  return {Pair(x, low).map_reals(x.type(), [top = high.real_at(0)](double value, double bottom) {
    return extreme_of<false>(extreme_of<true>(value, bottom), top);
  })};
}

Bounds bound_clip(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  Tensor nominal = evaluate_clip(call)[0];
  const bool is_float = nominal.type_info().is_float();
  if (!is_float && std::ranges::all_of(bounding.inputs,
                                       [](const Bound* input) { return !input || input->exact(); }))
    return {Bound(nominal)};
  const ErrorModel model = bounding.model();
  const auto limit = [&](size_t slot) {
    const Bound given =
        call.optional_input(slot) ? *bounding.inputs[slot] : Bound(clip_limit(call, slot));
    // A limit at the end of the storage type, or beyond it, changes no finite value.
    const Interval range = given.range(0);
    const bool is_far = is_point(range) && range.magnitude() * (1 + model.operand) >= model.largest;
    return is_far ? range : RangeReader(given, model)[0];
  };
  const Interval low = limit(1);
  const Interval high = limit(2);
  const RangeReader x(*bounding.inputs[0], model);
  Intervals ranges(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) {
    const Interval value = x[i];
    ranges[i] = extreme_range<false>(extreme_range<true>(value, low), high);
    // Some backends take an absent limit to be infinite.
    if (is_infinity(value) && ranges[i].magnitude() >= std::min<double>(model.largest, FLT_MAX))
      ranges[i] = Interval::unbounded();
  }
  return only({std::move(nominal), std::move(ranges)});
}

Tensors infer_where(const Invocation& call) {
  require_type(call.input(0), "condition", {ElementType::kBool});
  require_same_type(call.input(1), "X", call.input(2), "Y");
  const Shape shape = broadcast_shapes(call.input(1).shape(), call.input(2).shape());
  return {
      Tensor::placeholder(call.input(1).type(), broadcast_shapes(call.input(0).shape(), shape))};
}

Runs where_runs(const Invocation& call, const Shape& shape) {
  return {shape, {call.input(0).shape(), call.input(1).shape(), call.input(2).shape()}};
}

Tensors evaluate_where(const Invocation& call) {
  Tensor y = Tensor::unwritten(call.input(1).type(), infer_where(call)[0].shape());
  const char* condition = call.input(0).bytes().data();
  const std::array sources{call.input(1).bytes().data(), call.input(2).bytes().data()};
  char* const results = y.writable_bytes();
  const auto copy = [&](auto width) {
    for_each_element<3>(where_runs(call, y.shape()), [&](int64_t i, auto at) {
      const size_t side = condition[at[0]] != 0 ? 0 : 1;
      std::memcpy(results + i * width, sources[side] + at[side + 1] * width, width);
    });
  };
  const int64_t width = y.type_info().bytes();
  width == 4 ? copy(std::integral_constant<int64_t, 4>()) : copy(width);
  return {y};
}

// Whether the tensor is a mask: it holds an infinity, which only an exact bound can demand, and no
// value that a backend may rightly change, as it may a NaN, a -0 or a subnormal number.
bool is_infinite_mask(const Tensor& tensor, const ErrorModel& model) {
  const RealReader values(tensor);
  bool has_infinity = false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = values[i];
    if (!(std::abs(value) >= model.flushed) && std::bit_cast<uint64_t>(value) != 0) return false;
    has_infinity = has_infinity || std::isinf(value);
  }
  return has_infinity && model.operand == 0;
}

Bounds bound_where(const BoundInvocation& bounding) {
  Tensor nominal = evaluate_where(bounding.call)[0];
  const TypeInfo& type = nominal.type_info();
  const ErrorModel model = ErrorModel::of(type.type, bounding.precision);
  if (std::ranges::all_of(bounding.inputs, &Bound::exact) &&
      (!type.is_float() || is_infinite_mask(nominal, model)))
    return {Bound(nominal)};
  Intervals ranges(nominal.size(), Interval::unbounded());
  if (type.kind == TypeKind::kComplex) return only({std::move(nominal), std::move(ranges)});
  const Bound& condition = *bounding.inputs[0];
  const RealReader truth(condition.nominal());
  const RangeReader x(*bounding.inputs[1], model);
  const RangeReader y(*bounding.inputs[2], model);
  for_each_element<3>(where_runs(bounding.call, nominal.shape()), [&](int64_t i, auto at) {
    const Interval test =
        condition.exact() ? Interval::point(truth[at[0]]) : condition.range(at[0]);
    if (!test.bounded()) return;
    const Interval chosen = test.is_zero() ? y[at[2]]
                            : test.low > 0 ? x[at[1]]
                                           : hull(x[at[1]], y[at[2]]);
    if (is_ordered(chosen)) ranges[i] = chosen;
  });
  return only({std::move(nominal), std::move(ranges)});
}

Tensors infer_dropout(const Invocation& call) {
  const Tensor& x = call.input(0);
  OPDIFF_REQUIRE(x.type_info().is_float(), "data must be a float, but is {}", name_of(x.type()));
  for (const size_t slot : {1, 2}) {
    const Tensor* setting = call.optional_input(slot);
    OPDIFF_REQUIRE(!setting || setting->size() == 1, "input {} must be a scalar, but has shape {}",
                   slot, to_text(setting->shape()));
  }
  Tensors results{Tensor::placeholder(x.type(), x.shape())};
  if (call.node.outputs.size() > 1)
    results.push_back(
        Tensor::placeholder(call.opset < 10 ? x.type() : ElementType::kBool, x.shape()));
  return results;
}

bool drops_at_random(const Invocation& call) {
  return call.optional_input(2) && call.input(2).real_at(0) != 0 &&
         (!call.optional_input(1) || call.input(1).real_at(0) != 0);
}

// The data, and a mask that keeps all of it.
Tensors keep_everything(const Invocation& call) {
  Tensors results = infer_dropout(call);
  results[0] = call.input(0);
  if (results.size() > 1) {
    results[1] = Tensor::from_reals(results[1].type(), results[1].shape(),
                                    std::vector<double>(results[1].size(), 1));
  }
  return results;
}

Tensors evaluate_dropout(const Invocation& call) {
  Tensors results = keep_everything(call);
  OPDIFF_REQUIRE(!drops_at_random(call), "in training mode, its result is random");
  return results;
}

Bounds bound_dropout(const BoundInvocation& bounding) {
  const Tensors nominal = keep_everything(bounding.call);
  const bool is_random = drops_at_random(bounding.call);
  Intervals ranges(nominal[0].size(), Interval::unbounded());
  Bounds bounds(nominal.begin(), nominal.end());
  // Before opset 12, ONNX does not say what the mask holds outside training.
  if (bounds.size() > 1 && (is_random || bounding.call.opset < 12))
    bounds[1] = {nominal[1], ranges};
  const RangeReader x(*bounding.inputs[0], bounding.model());
  for (int64_t i = 0; !is_random && i < std::ssize(ranges); ++i) ranges[i] = x[i];
  bounds[0] = {nominal[0], std::move(ranges)};
  return bounds;
}

}  // namespace

Operators selection_operators() {
  using enum OperandRole;
  const std::vector<InputRule> any_number{{"data_0", kMoved, Arity::kVariadic}};
  return {
      extreme_operator<false>("Min", any_number),
      extreme_operator<true>("Max", any_number),
      {.op_type = "Clip",
       .family = "activation",
       .kind = OperatorKind::kSelect,
       .inputs = {{"input", kTerm},
                  {"min", kTerm, Arity::kOptional, 11},
                  {"max", kTerm, Arity::kOptional, 11}},
       .attributes = {{.name = "min", .until = 10, .default_value = -FLT_MAX},
                      {.name = "max", .until = 10, .default_value = FLT_MAX}},
       .infer = infer_clip,
       .evaluate = evaluate_clip,
       .bound = bound_clip},
      {.op_type = "Where",
       .since = 9,
       .family = "elementwise",
       .kind = OperatorKind::kSelect,
       .inputs = {{"condition", kCompared}, {"X", kMoved}, {"Y", kMoved}},
       .infer = infer_where,
       .evaluate = evaluate_where,
       .bound = bound_where},
      {.op_type = "Dropout",
       .family = "elementwise",
       .kind = OperatorKind::kSelect,
       .inputs = {{"data", kData},
                  {"ratio", kSetting, Arity::kOptional, 12},
                  {"training_mode", kSetting, Arity::kOptional, 12}},
       .max_outputs = 2,
       .attributes = {{.name = "is_test", .until = 6, .default_value = 0},
                      {.name = "ratio", .until = 11, .default_value = 0.5F},
                      {.name = "seed", .since = 12}},
       .infer = infer_dropout,
       .evaluate = evaluate_dropout,
       .bound = bound_dropout},
  };
}

}  // namespace opdiff::elementwise
