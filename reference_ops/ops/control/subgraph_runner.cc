#include "reference_ops/ops/control/subgraph_runner.h"

#include "reference_ops/interpreter/scopes.h"
#include "reference_ops/interpreter/subgraphs.h"

namespace opdiff {
namespace {

// Both branches of an If get the outer values of either. One that a branch defines itself must not
// take the place of its own.
template <class Values>
void drop_shadowed(const Graph& graph, Values& values) {
  if (values.empty()) return;
  for (const auto& constant : graph.constants) values.erase(constant.first);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.outputs) values.erase(name);
  }
}

}  // namespace

SubgraphRunner::SubgraphRunner(const Invocation& call, Mode mode) : call_(call), mode_(mode) {
  size_t slot = 0;
  for (; slot < call.node.inputs.size(); ++slot) {
    const Tensor* tensor = call.inputs.at(slot);
    std::optional<Bound>& input = inputs_.emplace_back();
    if (tensor) input.emplace(*tensor);
  }
  for (const std::string& name : captured_by(call.node))
    outer_.emplace(name, call.input(slot++, name));
}

SubgraphRunner::SubgraphRunner(const BoundInvocation& bounding)
    : call_(bounding.call), mode_(Mode::kBound), precision_(&bounding.precision) {
  size_t slot = 0;
  for (; slot < call_.node.inputs.size(); ++slot) {
    const Bound* bound = bounding.inputs.at(slot);
    inputs_.push_back(bound ? std::optional(*bound) : std::nullopt);
  }
  for (const std::string& name : captured_by(call_.node))
    outer_.emplace(name, *bounding.inputs.at(slot++));
}

const Bound* SubgraphRunner::optional_input(size_t slot) const {
  if (slot >= inputs_.size()) return nullptr;
  const std::optional<Bound>& bound = inputs_[slot];
  return bound ? &*bound : nullptr;
}

const Bound& SubgraphRunner::input(size_t slot) const {
  const Bound* bound = optional_input(slot);
  if (!bound) fail("input {} is required, but absent", slot);
  return *bound;
}

Bounds SubgraphRunner::inputs_from(size_t slot) const {
  Bounds bounds;
  for (; slot < inputs_.size(); ++slot) bounds.push_back(input(slot));
  return bounds;
}

const Graph& SubgraphRunner::subgraph(std::string_view name, size_t inputs,
                                      size_t least_outputs) const {
  const Graph& graph = *call_.node.required<Subgraph>(name);
  // In old files, a graph lists its constants after its inputs.
  size_t taken = graph.inputs.size();
  while (taken > inputs && graph.constants.contains(graph.inputs[taken - 1].name)) --taken;
  OPDIFF_REQUIRE(taken == inputs, "{} must take {} inputs, but takes {}", name, inputs, taken);
  OPDIFF_REQUIRE(graph.outputs.size() >= least_outputs,
                 "{} must give at least {} outputs, but gives {}", name, least_outputs,
                 graph.outputs.size());
  return graph;
}

NamedTensors SubgraphRunner::nominal_values(const Graph& graph, const Bounds& inputs) const {
  NamedTensors values;
  for (const auto& [name, bound] : outer_) values.emplace(name, bound.nominal());
  drop_shadowed(graph, values);
  for (size_t k = 0; k < inputs.size(); ++k)
    values.insert_or_assign(graph.inputs[k].name, inputs[k].nominal());
  return values;
}

Bounds SubgraphRunner::infer(const Graph& graph, const Bounds& inputs,
                             const Strings& wanted) const {
  const Tensors outputs =
      infer_subgraph(graph, nominal_values(graph, inputs), call_.options, wanted);
  return {outputs.begin(), outputs.end()};
}

Bounds SubgraphRunner::run(const Graph& graph, Bounds inputs) const {
  if (mode_ == Mode::kInfer) return infer(graph, inputs);
  if (mode_ == Mode::kEvaluate) {
    const Tensors outputs = evaluate_subgraph(graph, nominal_values(graph, inputs), call_.options);
    return {outputs.begin(), outputs.end()};
  }
  NamedBounds values = outer_;
  drop_shadowed(graph, values);
  for (size_t k = 0; k < inputs.size(); ++k)
    values.insert_or_assign(graph.inputs[k].name, std::move(inputs[k]));
  return bound_subgraph(graph, std::move(values), *precision_, call_.options.readings);
}

Operator controlling(Bounds (*run)(const SubgraphRunner&), Operator op) {
  using enum SubgraphRunner::Mode;
  op.family = "control";
  op.kind = OperatorKind::kControl;
  op.max_outputs = kAnyNumber;
  op.infer = [run](const Invocation& call) { return nominals_of(run({call, kInfer})); };
  op.evaluate = [run](const Invocation& call) { return nominals_of(run({call, kEvaluate})); };
  op.bound = [run](const BoundInvocation& bounding) { return run(SubgraphRunner(bounding)); };
  return op;
}

Tensors nominals_of(const Bounds& bounds) {
  Tensors tensors;
  for (const Bound& bound : bounds) tensors.push_back(bound.nominal());
  return tensors;
}

bool truth_of_condition(const Tensor& condition, std::string_view name) {
  OPDIFF_REQUIRE(condition.type() == ElementType::kBool && condition.size() == 1,
                 "{} must be one bool, but is {}", name, condition.describe());
  return condition.bits_at(0) != 0;
}

}  // namespace opdiff
