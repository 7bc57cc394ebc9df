#include "reference_ops/numerics/certainty.h"
#include "reference_ops/ops/gather/indexing.h"
#include "reference_ops/ops/scatter/merging.h"

namespace opdiff {
namespace {

// Each checks its node. If the indices have elements, it gives the target of each update.
using ScatterTargets = Ints (*)(const Invocation&);

Ints targets_of_elements(const Invocation& call) {
  const int64_t axis = element_index_axis(call);
  const Tensor& indices = call.input(1);
  OPDIFF_REQUIRE(call.input(2).shape() == indices.shape(),
                 "updates must have the shape of indices, {}, but has {}", to_text(indices.shape()),
                 to_text(call.input(2).shape()));
  return indices.has_elements() ? indexed_elements(call.input(0).shape(), indices, axis) : Ints{};
}

Ints targets_of_slices(const Invocation& call) {
  const IndexedSlices slices(call.input(0).shape(), call.input(1), 0);
  OPDIFF_REQUIRE(call.input(2).shape() == slices.shape, "updates must have shape {}, but has {}",
                 to_text(slices.shape), to_text(call.input(2).shape()));
  Ints targets;
  if (!call.input(1).has_elements()) return targets;
  targets.reserve(call.input(2).size());
  for (const int64_t slice : slices.picks()) {
    for (int64_t j = 0; j < slices.length; ++j) targets.push_back(slice * slices.length + j);
  }
  return targets;
}

Ints targets_in_cache(const Invocation& call) {
  const Tensor& cache = call.input(0);
  const Tensor& update = call.input(1);
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), cache.rank(), "axis");
  OPDIFF_REQUIRE(axis != 0, "axis must not be 0, which is the batch");
  const int64_t length = cache.shape()[axis];
  Shape expected = cache.shape();
  if (update.rank() == cache.rank()) expected[axis] = std::min(update.shape()[axis], length);
  OPDIFF_REQUIRE(update.shape() == expected,
                 "update may differ from past_cache only by being shorter on axis {}, but they "
                 "have shapes {} and {}",
                 axis, to_text(update.shape()), to_text(cache.shape()));
  const bool is_circular = choice(call.node, "mode") == 1;
  const int64_t batch = cache.shape()[0];
  const Tensor starts =
      call.optional_input(2) ? call.input(2) : Tensor(ElementType::kInt64, {batch});
  require_type(starts, "write_indices", {ElementType::kInt64});
  OPDIFF_REQUIRE(starts.shape() == Shape{batch}, "write_indices must have shape [{}], but has {}",
                 batch, to_text(starts.shape()));
  Ints targets;
  if (!starts.has_elements() || update.size() == 0) return targets;
  const AroundAxis rows(update.shape(), axis);
  for (int64_t row = 0; row < rows.outer; ++row) {
    const int64_t start = starts.int_at(row / (rows.outer / batch));
    OPDIFF_REQUIRE(is_circular || (start >= 0 && start <= length - rows.length),
                   "write_indices must lie in [0, {}], but holds {}", length - rows.length, start);
    for (int64_t step = 0; step < rows.length; ++step) {
      const int64_t place = (start % length + length + step) % length;
      for (int64_t j = 0; j < rows.inner; ++j)
        targets.push_back((row * length + place) * rows.inner + j);
    }
  }
  return targets;
}

MergeRule merge_rule_of(const Node& node) {
  return static_cast<MergeRule>(node.attributes.contains("reduction") ? choice(node, "reduction")
                                                                      : 0);
}

Merge merge_of_scatter(const Invocation& call, ScatterTargets targets, size_t updates) {
  const Tensor& data = call.input(0);
  require_same_type(data, "the data", call.input(updates), "the updates");
  const MergeRule rule = merge_rule_of(call.node);
  if (rule != MergeRule::kReplace && data.type() != ElementType::kBool)
    require_number(data, "data");
  OPDIFF_REQUIRE(rule < MergeRule::kMax || call.opset >= 18,
                 "the reductions max and min need opset 18, but the model has opset {}",
                 call.opset);
  return {rule, targets(call)};
}

// Completes a definition. The second and third inputs are the updates and the indices, in any
// order.
Operator scattering(ScatterTargets targets, Operator op) {
  const size_t updates = op.inputs[1].role == OperandRole::kMoved ? 1 : 2;
  op.family = "scatter";
  op.kind = OperatorKind::kReduction;
  op.only_copies = [](const Node& node) {
    return node.get<std::string>("reduction", "none") == "none";
  };
  op.infer = [=](const Invocation& call) -> Tensors {
    merge_of_scatter(call, targets, updates);
    return {Tensor::placeholder(call.input(0).type(), call.input(0).shape())};
  };
  op.evaluate = [=](const Invocation& call) -> Tensors {
    return {merge_of_scatter(call, targets, updates)
                .evaluate(call.input(0), call.input(updates), call.options)};
  };
  op.bound = [=](const BoundInvocation& bounding) -> Bounds {
    const Merge merge = merge_of_scatter(bounding.call, targets, updates);
    Bound result = merge.bound(*bounding.inputs[0], *bounding.inputs[updates], bounding.precision);
    const size_t indices = 3 - updates;
    if (indices < bounding.inputs.size() && !is_certain(bounding.inputs[indices]))
      return any_values_for({result.nominal()});
    return {std::move(result)};
  };
  return op;
}

}  // namespace

Operators scatter_operators() {
  using enum OperandRole;
  const std::vector<InputRule> inputs{{"data", kMoved}, {"indices", kIndex}, {"updates", kMoved}};
  const AttributeRule axis{.name = "axis", .default_value = 0};
  const AttributeRule reduction{
      .name = "reduction", .since = 16, .choices = {"none", "add", "mul", "max", "min"}};
  return {
      scattering(targets_of_elements,
                 {.op_type = "Scatter", .since = 9, .inputs = inputs, .attributes = {axis}}),
      scattering(targets_of_elements, {.op_type = "ScatterElements",
                                       .since = 11,
                                       .inputs = inputs,
                                       .attributes = {axis, reduction}}),
      scattering(
          targets_of_slices,
          {.op_type = "ScatterND", .since = 11, .inputs = inputs, .attributes = {reduction}}),
      scattering(targets_in_cache,
                 {.op_type = "TensorScatter",
                  .since = 24,
                  .inputs = {{"past_cache", kMoved},
                             {"update", kMoved},
                             {"write_indices", kIndex, Arity::kOptional}},
                  .attributes = {{.name = "axis", .default_value = -2},
                                 {.name = "mode", .choices = {"linear", "circular"}}}}),
  };
}

}  // namespace opdiff
