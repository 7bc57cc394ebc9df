#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/elementwise/arithmetic.h"
#include "reference_ops/ops/elementwise/broadcast.h"
#include "reference_ops/ops/reduce/formulas.h"

// The operators that reduce some axes of a tensor, or several tensors to one.
namespace opdiff::reduce {
namespace {

struct ReducedAxes {
  explicit ReducedAxes(const Invocation& call)
      : data(call.input(0)),
        axes(resolve_distinct_axes(call.list_parameter(1).value_or(Ints{}), data.rank(), "axes")) {
    if (axes.empty() && !flag_of(call.node, "noop_with_empty_axes")) axes = iota(data.rank());
    shape = reduced_shape(data.shape(), axes, flag_of(call.node, "keepdims"));
  }
  [[nodiscard]] Groups groups() const { return {data.shape(), axes}; }

  const Tensor& data;
  Ints axes;
  Shape shape;  // of the result
};

// Adds what all reductions share. Their axes became an input in different opsets.
Operator reducing(int axes_input_since, Operator op) {
  op.family = "reduce";
  op.inputs = {
      {"data", op.kind == OperatorKind::kSelect ? OperandRole::kMoved : OperandRole::kData},
      {"axes", OperandRole::kSetting, Arity::kOptional, axes_input_since}};
  op.attributes = {
      {.name = "axes", .until = axes_input_since - 1, .layout = AttributeLayout::kList},
      {.name = "keepdims", .default_value = 1},
      {.name = "noop_with_empty_axes", .since = axes_input_since, .default_value = 0}};
  return op;
}

ReducedAxes reduced_numbers(const Invocation& call) {
  require_number(call.input(0), "the input");
  return ReducedAxes(call);
}

Operator by_formula(std::string_view op_type, const Formula& formula, int axes_input_since = 18) {
  Operator op{.op_type = op_type, .kind = OperatorKind::kReduction};
  op.infer = [](const Invocation& call) {
    return Tensors{Tensor::placeholder(call.input(0).type(), reduced_numbers(call).shape)};
  };
  op.evaluate = [&formula](const Invocation& call) {
    const ReducedAxes plan = reduced_numbers(call);
    return Tensors{formula.evaluate(plan.data, plan.groups(), plan.shape, call.options)};
  };
  op.bound = [&formula](const BoundInvocation& bounding) {
    const ReducedAxes plan = reduced_numbers(bounding.call);
    const Groups groups = plan.groups();
    Bound result = formula.bound(*bounding.inputs[0], groups, plan.shape, bounding.model());
    result.summed_terms = groups.length();
    return only(std::move(result));
  };
  return reducing(axes_input_since, std::move(op));
}

// The result for no elements is the other end of the type.
template <bool kLargest>
Tensors reduce_to_extreme(const Invocation& call) {
  const ReducedAxes plan(call);
  const Groups groups = plan.groups();
  const OrderKeys keys(plan.data, !kLargest);
  Tensor y(plan.data.type(), plan.shape);
  const double of_nothing = !kLargest ? kInfinity : y.type() == ElementType::kBool ? 0 : -kInfinity;
  for (int64_t i = 0; i < y.size(); ++i) {
    if (groups.length() == 0) {
      y.set_real(i, of_nothing);
      continue;
    }
    int64_t best = groups.position(i, 0);
    Whole best_key = keys[best];
    for (int64_t k = 1; k < groups.length(); ++k) {
      const Whole key = keys[groups.position(i, k)];
      if (key <= best_key && key != OrderKeys::kNanKey) continue;
      best = groups.position(i, k);
      best_key = key;
    }
    y.set_bits(i, plan.data.bits_at(best));
  }
  return {y};
}

template <bool kLargest>
Bounds bound_reduced_extreme(const BoundInvocation& bounding) {
  Tensor nominal = reduce_to_extreme<kLargest>(bounding.call)[0];
  if (bounding.inputs[0]->exact() && !nominal.type_info().is_float()) return {Bound(nominal)};
  const Groups groups = ReducedAxes(bounding.call).groups();
  const RangeReader x(*bounding.inputs[0], bounding.model());
  const auto extreme = [](double a, double b) {
    return kLargest ? std::max(a, b) : std::min(a, b);
  };
  Intervals ranges(nominal.size(), Interval::point(kLargest ? -kInfinity : kInfinity));
  for (int64_t i = 0; i < nominal.size(); ++i) {
    for (int64_t k = 0; k < groups.length(); ++k) {
      const Interval value = x[groups.position(i, k)];
      if (!is_ordered(value)) {
        ranges[i] = Interval::unbounded();
        break;
      }
      ranges[i] = {extreme(ranges[i].low, value.low), extreme(ranges[i].high, value.high)};
    }
  }
  return only({std::move(nominal), std::move(ranges)});
}

template <bool kLargest>
Operator by_order(std::string_view op_type) {
  const auto infer = [](const Invocation& call) {
    return Tensors{Tensor::placeholder(call.input(0).type(), ReducedAxes(call).shape)};
  };
  return reducing(18, {.op_type = op_type,
                       .kind = OperatorKind::kSelect,
                       .infer = infer,
                       .evaluate = reduce_to_extreme<kLargest>,
                       .bound = bound_reduced_extreme<kLargest>});
}

Tensors infer_across_inputs(const Invocation& call) {
  require_float(call.input(0), "the input");
  return {Tensor::placeholder(call.input(0).type(), elementwise::common_shape(call))};
}

// The inputs, each broadcast to `shape`, as the rows of a matrix.
Tensor stacked_inputs(const Invocation& call, const Shape& shape) {
  const Shape rows{std::ssize(call.inputs), element_count(shape)};
  Tensor stacked = Tensor::unwritten(call.input(0).type(), rows);
  char* next = stacked.writable_bytes();
  for (const Tensor* input : call.inputs) {
    const Tensor row = broadcast_to(*input, shape);
    next = std::ranges::copy(row.bytes(), next).out;
  }
  return stacked;
}

Operator across_inputs(std::string_view op_type, const Formula& formula) {
  const auto only_adds = [&formula](const Invocation& call) {
    return &formula == &kSum && call.inputs.size() == 2;
  };
  const auto evaluate = [=, &formula](const Invocation& call) {
    const Shape shape = infer_across_inputs(call)[0].shape();
    if (only_adds(call)) return elementwise::add_inputs(call);
    const Tensor stacked = stacked_inputs(call, shape);
    return Tensors{formula.evaluate(stacked, {stacked.shape(), {0}}, shape, call.options)};
  };
  const auto bound = [=, &formula](const BoundInvocation& bounding) {
    const Shape shape = infer_across_inputs(bounding.call)[0].shape();
    if (only_adds(bounding.call)) return elementwise::bound_added_inputs(bounding);
    const Tensor stacked = stacked_inputs(bounding.call, shape);
    const ErrorModel model = bounding.model();
    // The inputs may be fused into any sum that gave one of them.
    int64_t fused = 0;
    for (const Bound* input : bounding.inputs) fused += input->summed_terms - 1;
    const double error = fused > 0 ? model.sum_error(static_cast<double>(fused)) : 0;
    Intervals ranges;
    for (const Bound* input : bounding.inputs) {
      for (const int64_t at : broadcast_positions(input->nominal().shape(), shape))
        ranges.push_back(widen(input->range(at), error * input->range(at).magnitude()));
    }
    return only(formula.bound({stacked, std::move(ranges)}, {stacked.shape(), {0}}, shape, model));
  };
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"data_0", OperandRole::kData, Arity::kVariadic}},
          .infer = infer_across_inputs,
          .evaluate = evaluate,
          .bound = bound};
}

}  // namespace

Operators reduce_operators() {
  return {
      by_formula("ReduceSum", kSum, 13),
      by_formula("ReduceMean", kMean),
      by_formula("ReduceL1", kSumOfMagnitudes),
      by_formula("ReduceL2", kEuclideanNorm),
      by_formula("ReduceSumSquare", kSumOfSquares),
      by_formula("ReduceLogSum", kLogOfSum),
      by_formula("ReduceLogSumExp", kLogSumExp),
      by_formula("ReduceProd", kProduct),
      by_order<true>("ReduceMax"),
      by_order<false>("ReduceMin"),
      across_inputs("Sum", kSum),
      across_inputs("Mean", kMean),
  };
}

}  // namespace opdiff::reduce
