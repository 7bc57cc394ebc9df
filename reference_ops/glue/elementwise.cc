#include <functional>

#include "reference_ops/core/gather.h"
#include "reference_ops/glue/glue.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/recurrent/activation.h"

namespace opdiff {
namespace {

void require_number(const Tensor& tensor, std::string_view name) {
  OPDIFF_REQUIRE(tensor.type_info().is_wide_float() || tensor.type_info().is_integer(),
                 "{} must be a float or an integer, but is {}", name, name_of(tensor.type()));
}

void require_float(const Tensor& tensor) {
  OPDIFF_REQUIRE(tensor.type_info().is_wide_float(), "the input must be a float, but is {}",
                 name_of(tensor.type()));
}

// Wraps round on overflow. Division truncates.
template <class Operation>
uint64_t integer_result(const Tensor& a, const Tensor& b, int64_t i) {
  const auto x = static_cast<uint64_t>(a.int_at(i));
  const auto y = static_cast<uint64_t>(b.int_at(i));
  if constexpr (std::is_same_v<Operation, std::divides<>>) {
    OPDIFF_REQUIRE(y != 0, "the integer {} is divided by 0", a.int_at(i));
    if (a.type_info().kind == TypeKind::kSigned) {
      return b.int_at(i) == -1 ? 0 - x : static_cast<uint64_t>(a.int_at(i) / b.int_at(i));
    }
  }
  return Operation()(x, y);
}

// One IEEE operation. Going through double changes nothing, as it has over twice the bits.
template <class Operation>
Tensors binary(const Invocation& call) {
  require_number(call.input(0, "A"), "A");
  require_same_type(call.input(0, "A"), "A", call.input(1, "B"), "B");
  const Shape shape = broadcast_shapes(call.inputs[0]->shape(), call.inputs[1]->shape());
  const Tensor a = broadcast_to(*call.inputs[0], shape);
  const Tensor b = broadcast_to(*call.inputs[1], shape);
  Tensor result(a.type(), shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    if (a.type_info().is_float()) {
      result.set_real(i, Operation()(a.real_at(i), b.real_at(i)));
    } else {
      result.set_bits(i, integer_result<Operation>(a, b, i));
    }
  }
  return {result};
}

template <class Operation>
Bounds bound_binary(const BoundInvocation& bounding) {
  const Tensor nominal = binary<Operation>(bounding.call)[0];
  const Bound& a = *bounding.inputs[0];
  const Bound& b = *bounding.inputs[1];
  const bool is_float = nominal.type_info().is_float();
  if (!is_float && a.exact() && b.exact()) {
    std::vector<double> reals = broadcast_to(a.nominal(), nominal.shape()).reals();
    std::ranges::transform(reals, broadcast_to(b.nominal(), nominal.shape()).reals(), reals.begin(),
                           Operation());
    return {Bound::unless_overflowed(nominal, reals)};
  }

  const ErrorModel model = bounding.model();
  constexpr bool kAdds =
      std::is_same_v<Operation, std::plus<>> || std::is_same_v<Operation, std::minus<>>;
  const double term_error =
      model.sum_error(static_cast<double>(kAdds ? a.summed_terms + b.summed_terms : 2));
  const Ints from_a = broadcast_positions(a.nominal().shape(), nominal.shape());
  const Ints from_b = broadcast_positions(b.nominal().shape(), nominal.shape());
  Intervals ranges(nominal.size(), Interval::unbounded());
  for (size_t i = 0; is_float && i < ranges.size(); ++i) {
    const Interval x = model.load(a.range(from_a[i]));
    const Interval y = model.load(b.range(from_b[i]));
    const Interval result = Operation()(x, y);
    const double terms = kAdds ? x.magnitude() + y.magnitude() : result.magnitude();
    ranges[i] = model.store(widen(result, term_error * terms));
  }
  return {Bound(nominal, std::move(ranges))};
}

Activation activation_of(const Node& node, ActivationKind kind) {
  const ActivationInfo& known = *std::ranges::find(all_activations(), kind, &ActivationInfo::kind);
  return {kind, node.get("alpha", known.default_alpha.value_or(0)),
          node.get("beta", known.default_beta.value_or(0))};
}

template <ActivationKind kKind>
Tensors activate(const Invocation& call) {
  const Tensor& x = call.input(0, "X");
  kKind == ActivationKind::kRelu ? require_number(x, "X") : require_float(x);
  const Activation function = activation_of(call.node, kKind);
  Tensor y = x;
  for (int64_t i = 0; i < y.size(); ++i) {
    const double value = x.real_at(i);
    if (x.type_info().is_integer()) {
      if (value < 0) y.set_bits(i, 0);
      continue;
    }
    const auto decided = decide(function.enclose(Interval::point(value), {}), x.type_info());
    y.set_real(i, decided && !call.options.definition_only
                      ? *decided
                      : correctly_rounded(x.type_info().format,
                                          [&](int bits) { return function(Real(value, bits)); }));
  }
  return {y};
}

template <ActivationKind kKind>
Bounds bound_activation(const BoundInvocation& bounding) {
  const Tensor nominal = activate<kKind>(bounding.call)[0];
  const ErrorModel model = bounding.model();
  Intervals ranges = bounding.inputs[0]->loaded(model);
  const Activation function = activation_of(bounding.call.node, kKind);
  for (Interval& range : ranges) range = model.store(function.enclose(range, model));
  return {Bound(nominal, std::move(ranges))};
}

template <bool kUp>
double to_whole(double value) {
  return kUp ? std::ceil(value) : std::floor(value);
}

template <bool kUp>
Tensors round_to_whole(const Invocation& call) {
  Tensor y = call.input(0, "X");
  require_float(y);
  for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, to_whole<kUp>(y.real_at(i)));
  return {y};
}

template <bool kUp>
Bounds bound_whole(const BoundInvocation& bounding) {
  const Tensor nominal = round_to_whole<kUp>(bounding.call)[0];
  Intervals ranges = bounding.inputs[0]->loaded(bounding.model());
  for (Interval& range : ranges) range = map_ends(range, to_whole<kUp>);
  return {Bound(nominal, std::move(ranges))};
}

template <class Operation>
Operator arithmetic(std::string_view op_type) {
  // Before opset 7, `broadcast` without `axis` aligns trailing axes too.
  return {op_type, 1, 2, 1, {{"broadcast", 1, 6}}, binary<Operation>, bound_binary<Operation>};
}

template <ActivationKind kKind>
Operator activation(std::string_view op_type, std::vector<AttributeRule> attributes = {}) {
  return {op_type, 1, 1, 1, std::move(attributes), activate<kKind>, bound_activation<kKind>};
}

// NaN wins.
template <bool kLargest>
double extreme_of(double a, double b) {
  return std::isnan(b) || (kLargest ? b > a : b < a) ? b : a;
}

template <bool kLargest>
Tensors extreme(const Invocation& call) {
  require_float(call.input(0, "A"));
  require_same_type(call.input(0, "A"), "A", call.input(1, "B"), "B");
  const Shape shape = broadcast_shapes(call.inputs[0]->shape(), call.inputs[1]->shape());
  std::vector<double> values = broadcast_to(*call.inputs[0], shape).reals();
  std::ranges::transform(values, broadcast_to(*call.inputs[1], shape).reals(), values.begin(),
                         extreme_of<kLargest>);
  return {Tensor::from_reals(call.inputs[0]->type(), shape, values)};
}

template <bool kLargest>
Bounds bound_extreme(const BoundInvocation& bounding) {
  const Tensor nominal = extreme<kLargest>(bounding.call)[0];
  const ErrorModel model = bounding.model();
  const Ints left = broadcast_positions(bounding.call.inputs[0]->shape(), nominal.shape());
  const Ints right = broadcast_positions(bounding.call.inputs[1]->shape(), nominal.shape());
  Intervals ranges;
  for (size_t i = 0; i < left.size(); ++i) {
    const Interval a = model.load(bounding.inputs[0]->range(left[i]));
    const Interval b = model.load(bounding.inputs[1]->range(right[i]));
    ranges.push_back(a.bounded() && b.bounded() ? Interval{extreme_of<kLargest>(a.low, b.low),
                                                           extreme_of<kLargest>(a.high, b.high)}
                                                : Interval::unbounded());
  }
  return {Bound(nominal, std::move(ranges))};
}

template <bool kLargest>
Operator extreme_operator(std::string_view op_type) {
  return {op_type, 1, 2, 1, {}, extreme<kLargest>, bound_extreme<kLargest>};
}

}  // namespace

Operators elementwise_operators() {
  return {
      arithmetic<std::plus<>>("Add"),
      arithmetic<std::minus<>>("Sub"),
      arithmetic<std::multiplies<>>("Mul"),
      arithmetic<std::divides<>>("Div"),
      activation<ActivationKind::kSigmoid>("Sigmoid"),
      activation<ActivationKind::kTanh>("Tanh"),
      activation<ActivationKind::kRelu>("Relu"),
      activation<ActivationKind::kSoftsign>("Softsign"),
      activation<ActivationKind::kSoftplus>("Softplus"),
      activation<ActivationKind::kElu>("Elu", {{"alpha"}}),
      activation<ActivationKind::kLeakyRelu>("LeakyRelu", {{"alpha"}}),
      activation<ActivationKind::kThresholdedRelu>("ThresholdedRelu", {{"alpha"}}),
      activation<ActivationKind::kHardSigmoid>("HardSigmoid", {{"alpha"}, {"beta"}}),
      extreme_operator<false>("Min"),
      extreme_operator<true>("Max"),
      extreme_operator<false>("tfl.MINIMUM"),
      extreme_operator<true>("tfl.MAXIMUM"),
      {"Floor", 1, 1, 1, {}, round_to_whole<false>, bound_whole<false>},
      {"Ceil", 1, 1, 1, {}, round_to_whole<true>, bound_whole<true>},
  };
}

}  // namespace opdiff
