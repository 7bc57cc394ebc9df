#include <functional>

#include "reference_ops/core/gather.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

Tensors infer_broadcast(const Invocation& call) {
  require_same_type(call.input(0), "A", call.input(1), "B");
  return {Tensor::placeholder(call.inputs[0]->type(),
                              broadcast_shapes(call.inputs[0]->shape(), call.inputs[1]->shape()))};
}

Tensors infer_binary(const Invocation& call) {
  require_number(call.input(0), "A");
  return infer_broadcast(call);
}

Tensors infer_extreme(const Invocation& call) {
  require_float(call.input(0), "the input");
  return infer_broadcast(call);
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
  const Shape shape = infer_binary(call)[0].shape();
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

template <class Operation>
Operator arithmetic(std::string_view op_type, OperandRole a = OperandRole::kTerm,
                    OperandRole b = OperandRole::kTerm) {
  // Before opset 7, `broadcast` without `axis` aligns trailing axes too.
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"A", a}, {"B", b}},
          .attributes = {{.name = "broadcast", .until = 6, .default_value = 0}},
          .infer = infer_binary,
          .evaluate = binary<Operation>,
          .bound = bound_binary<Operation>};
}

// The larger or smaller of two values, or NaN if either is NaN.
template <bool kLargest>
double extreme_of(double a, double b) {
  return std::isnan(b) || (kLargest ? b > a : b < a) ? b : a;
}

template <bool kLargest>
Tensors extreme(const Invocation& call) {
  const Shape shape = infer_extreme(call)[0].shape();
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
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kSelect,
          .inputs = {{"A", OperandRole::kMoved}, {"B", OperandRole::kMoved}},
          .infer = infer_extreme,
          .evaluate = extreme<kLargest>,
          .bound = bound_extreme<kLargest>};
}

}  // namespace

Operators arithmetic_operators() {
  return {
      arithmetic<std::plus<>>("Add"),
      arithmetic<std::minus<>>("Sub"),
      arithmetic<std::multiplies<>>("Mul"),
      arithmetic<std::divides<>>("Div", OperandRole::kMoved, OperandRole::kDivisor),
      extreme_operator<false>("Min"),
      extreme_operator<true>("Max"),
      extreme_operator<false>("tfl.MINIMUM"),
      extreme_operator<true>("tfl.MAXIMUM"),
  };
}

}  // namespace opdiff
