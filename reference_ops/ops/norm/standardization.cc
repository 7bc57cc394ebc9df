#include "reference_ops/core/collections.h"
#include "reference_ops/ops/norm/moments.h"

// The normalisations that take their mean and variance from the data itself.
namespace opdiff::formula {
namespace {

// How a node divides its data into groups, and where its parameters go.
struct NormPlan {
  Shape view;  // the data's shape, or a reshaping of it
  Ints reduced;
  std::optional<Shape> scale{};  // these two broadcast to `view`
  std::optional<Shape> bias{};
  bool centred = true;
  bool adds_epsilon_to_deviation = false;  // and not to the variance
  double epsilon = 0;
  std::optional<ElementType> stash_type{};
  Tensors forms{};
};

struct Standardization : Formula {
  NormPlan plan;
  GroupLayout data;
  GroupLayout scale;
  GroupLayout bias;

  Standardization(const Invocation& call, NormPlan given) : plan(std::move(given)) {
    forms = plan.forms;
    working_type = plan.stash_type;
    if (!call.input(0).has_elements() || !has_results()) return;
    data = GroupLayout(plan.view, plan.reduced, plan.view);
    if (plan.scale) scale = GroupLayout(plan.view, plan.reduced, *plan.scale);
    if (plan.bias) bias = GroupLayout(plan.view, plan.reduced, *plan.bias);
    groups = std::ssize(data.starts);
  }

  template <class A>
  void compute(A& a, int64_t group) const {
    using Number = typename A::Number;
    const Moments<Number> moments = moments_of(a, data, group, plan.centred);
    const Number inverse = inverse_of(a, moments.variance);
    for (size_t i = 0; i < data.offsets.size(); ++i) {
      const int64_t at = data.starts[group] + data.offsets[i];
      a.output(0, at, [&] {
        return standardized(
            a, a.input(0, at), moments.mean,
            plan.scale ? inverse * a.input(1, scale.starts[group] + scale.offsets[i]) : inverse,
            plan.bias ? a.input(2, bias.starts[group] + bias.offsets[i]) : a.number(0));
      });
    }
    if (forms.size() == 1) return;
    a.output(1, group, [&] { return moments.mean; });
    a.output(2, group, [&]() -> const Number& { return inverse; });
  }

 private:
  template <class A, class Number>
  [[nodiscard]] Number inverse_of(const A& a, const Number& variance) const {
    if (!plan.adds_epsilon_to_deviation) return inverse_deviation(a, variance, plan.epsilon);
    Number deviation = a.rounded(a.sqrt(variance) + plan.epsilon);
    // Only the operator's function body has the epsilon, and its text does not.
    if constexpr (A::kBounds) deviation.radius += plan.epsilon;
    return a.approximated(a.reciprocal(deviation));
  }
};

template <NormPlan (*Plan)(const Invocation&)>
struct PlannedNorm : Standardization {
  explicit PlannedNorm(const Invocation& call) : Standardization(call, Plan(call)) {}
};

ElementType stash_type_of(const Node& node) {
  return float_type_numbered(attribute_of<int64_t>(node, "stash_type"), "stash_type");
}

Shape broadcast_parameter(const Tensor& parameter, std::string_view name, const Shape& data) {
  OPDIFF_REQUIRE(broadcast_shapes(parameter.shape(), data) == data,
                 "{} must broadcast to the shape of X, {}, but has shape {}", name, to_text(data),
                 to_text(parameter.shape()));
  return parameter.shape();
}

// Normalises over `axis` and the axes after it.
NormPlan trailing_axes_plan(const Invocation& call) {
  const Tensor& x = float_input(call, 0);
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), x.rank(), "axis");
  const Ints axes = iota(x.rank());
  return {.view = x.shape(),
          .reduced = {axes.begin() + axis, axes.end()},
          .scale = broadcast_parameter(float_input(call, 1), "the scale", x.shape()),
          .epsilon = attribute_of<float>(call.node, "epsilon"),
          .stash_type = stash_type_of(call.node),
          .forms = {Tensor::placeholder(call.input(1).type(), x.shape())}};
}

NormPlan layer_norm_plan(const Invocation& call) {
  NormPlan plan = trailing_axes_plan(call);
  require_same_type(call.input(0), "X", call.input(1), "Scale");
  if (const Tensor* bias = call.optional_input(2)) {
    require_same_type(call.input(0), "X", *bias, "B");
    plan.bias = broadcast_parameter(*bias, "B", plan.view);
  }
  Shape statistics = plan.view;
  for (const int64_t axis : plan.reduced) statistics[axis] = 1;
  if (call.node.outputs.size() > 1)
    plan.forms.resize(3, Tensor::placeholder(stash_type_of(call.node), statistics));
  return plan;
}

NormPlan rms_norm_plan(const Invocation& call) {
  NormPlan plan = trailing_axes_plan(call);
  plan.centred = false;
  return plan;
}

// Normalises each sample's groups of channels. The parameters are for each channel or each group.
NormPlan channel_groups_plan(const Invocation& call, std::optional<int64_t> count,
                             bool by_channel) {
  const Tensor& x = call.input(0);
  OPDIFF_REQUIRE(x.rank() >= 2, "the data must have rank 2 or more, but has shape {}",
                 to_text(x.shape()));
  const AroundAxis around(x.shape(), 1);
  OPDIFF_REQUIRE(!count || (*count > 0 && around.length % *count == 0),
                 "num_groups must divide the {} channels, but is {}", around.length,
                 count.value_or(0));
  const int64_t groups = count.value_or(around.length);
  const int64_t members = count ? around.length / groups : 1;
  for (const size_t slot : {1, 2}) {
    require_same_type(x, "the data", call.input(slot), slot == 1 ? "scale" : "the bias");
    require_parameter_shape(call, slot, {by_channel ? around.length : groups});
  }
  const Shape parameters{groups, by_channel ? members : 1, 1};
  return {.view = {around.outer, groups, members, around.inner},
          .reduced = {2, 3},
          .scale = parameters,
          .bias = parameters,
          .epsilon = attribute_of<float>(call.node, "epsilon"),
          .forms = {Tensor::placeholder(x.type(), x.shape())}};
}

NormPlan instance_norm_plan(const Invocation& call) {
  float_input(call, 0, 22);
  return channel_groups_plan(call, std::nullopt, true);
}

NormPlan group_norm_plan(const Invocation& call) {
  float_input(call, 0);
  NormPlan plan =
      channel_groups_plan(call, call.node.required<int64_t>("num_groups"), call.opset >= 21);
  if (call.opset >= 21) plan.stash_type = stash_type_of(call.node);
  return plan;
}

NormPlan mean_variance_plan(const Invocation& call) {
  const Tensor& x = float_input(call, 0, 13);
  const Ints axes = resolve_distinct_axes(call.node.get("axes", Ints{0, 2, 3}), x.rank(), "axes");
  return {.view = x.shape(),
          .reduced = axes.empty() ? iota(x.rank()) : axes,
          .adds_epsilon_to_deviation = true,
          .epsilon = 1e-9F,
          .forms = {Tensor::placeholder(x.type(), x.shape())}};
}

template <NormPlan (*Plan)(const Invocation&)>
Operator standardizing(Operator op) {
  op.family = "norm";
  op.kind = OperatorKind::kReduction;
  return computed_by<PlannedNorm<Plan>>(std::move(op));
}

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators standardization_operators() {
  using namespace formula;
  using enum OperandRole;
  const AttributeRule axis{.name = "axis", .default_value = -1};
  const AttributeRule stash_type{.name = "stash_type", .default_value = 1};
  return {standardizing<layer_norm_plan>(
              {.op_type = "LayerNormalization",
               .since = 17,
               .inputs = {{"X", kData}, {"Scale", kData}, {"B", kData, Arity::kOptional}},
               .max_outputs = 3,
               .attributes = {axis, epsilon_rule(), stash_type}}),
          standardizing<rms_norm_plan>({.op_type = "RMSNormalization",
                                        .since = 23,
                                        .inputs = {{"X", kData}, {"scale", kData}},
                                        .attributes = {axis, epsilon_rule(), stash_type}}),
          standardizing<instance_norm_plan>(
              {.op_type = "InstanceNormalization",
               .inputs = {{"input", kData}, {"scale", kData}, {"B", kData}},
               .attributes = {epsilon_rule()}}),
          standardizing<group_norm_plan>(
              {.op_type = "GroupNormalization",
               .since = 18,
               .inputs = {{"X", kData}, {"scale", kData}, {"bias", kData}},
               .attributes = {{.name = "num_groups"},
                              epsilon_rule(),
                              {.name = "stash_type", .since = 21, .default_value = 1}}}),
          standardizing<mean_variance_plan>(
              {.op_type = "MeanVarianceNormalization",
               .since = 9,
               .inputs = {{"X", kData}},
               .attributes = {{.name = "axes", .layout = AttributeLayout::kList}}})};
}

}  // namespace opdiff
