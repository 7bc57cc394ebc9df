#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/graph_bounds.h"

namespace opdiff::tfl {
namespace {

constexpr int64_t kMaxIterations = std::min<int64_t>(kMaxElements, 1 << 16);

const Graph& subgraph(const Invocation& call, std::string_view name, size_t outputs) {
  const Graph& graph = *call.node.required<Subgraph>(name);
  OPDIFF_REQUIRE(graph.inputs.size() == call.inputs.size() && graph.outputs.size() == outputs,
                 "{} must map {} values to {}, but maps {} to {}", name, call.inputs.size(),
                 outputs, graph.inputs.size(), graph.outputs.size());
  return graph;
}

NamedTensors as_inputs(const Graph& graph, const Bounds& values) {
  NamedTensors inputs;
  for (size_t k = 0; k < values.size(); ++k)
    inputs.emplace(graph.inputs[k].name, values[k].nominal());
  return inputs;
}

// `step` maps the loop's values to the next ones. The condition reads their nominal values.
template <class Step>
Bounds iterate(const Invocation& call, Bounds values, Step step) {
  const Graph& condition = subgraph(call, "cond", 1);
  const Graph& body = subgraph(call, "body", call.inputs.size());
  for (int64_t count = 0;; ++count) {
    const Tensor goes_on = within("cond", [&] {
      return evaluate_all(condition, as_inputs(condition, values), call.options)
          .at(condition.outputs[0].name);
    });
    OPDIFF_REQUIRE(goes_on.type() == ElementType::kBool && goes_on.size() == 1,
                   "cond must give one bool, but gives {}", goes_on.describe());
    if (goes_on.bits_at(0) == 0) return values;
    OPDIFF_REQUIRE(count < kMaxIterations, "the loop runs past the limit of {} iterations",
                   kMaxIterations);
    values = within("body", [&] { return step(body, values); });
  }
}

Tensors loop(const Invocation& call) {
  Bounds values;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) values.emplace_back(call.input(slot));
  Tensors results;
  for (const Bound& result : iterate(call, values, [&](const Graph&body, const Bounds&before) {
         const NamedTensors all = evaluate_all(body, as_inputs(body, before), call.options);
         Bounds after;
         for (const Port& port : body.outputs) after.emplace_back(all.at(port.name));
         return after;
       })) {
    results.push_back(result.nominal());
  }
  return results;
}

Bounds bound_loop(const BoundInvocation& bounding) {
  Bounds values;
  for (const Bound* input : bounding.inputs) values.push_back(*input);
  return iterate(bounding.call, values, [&](const Graph& body, const Bounds& before) {
    NamedBounds given;
    for (size_t k = 0; k < before.size(); ++k) given.emplace(body.inputs[k].name, before[k]);
    return bound_graph(body, as_inputs(body, before), bounding.precision,
                       bounding.call.options.readings, {}, &given);
  });
}

// The results have the inputs' shapes, if the body declares that no iteration changes them.
Tensors infer_loop(const Invocation& call) {
  subgraph(call, "cond", 1);
  const Graph& body = subgraph(call, "body", call.inputs.size());
  Tensors results;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    const Tensor& first = call.input(slot);
    const Declaration& next = body.declaration(body.outputs[slot].name);
    OPDIFF_REQUIRE(next.shape == first.shape() && !contains(next.signature, -1),
                   "the shape of output {} depends on how often the loop runs", slot);
    results.push_back(Tensor::placeholder(first.type(), first.shape()));
  }
  return results;
}

}  // namespace

Operators while_operators() {
  using enum OperandRole;
  return {
      {.op_type = "tfl.WHILE",
       .family = "control",
       .kind = OperatorKind::kControl,
       .inputs = {{"input", kUnknown, Arity::kVariadic}},
       .max_outputs = kAnyNumber,
       .attributes = {{"cond"}, {"body"}},
       .infer = infer_loop,
       .evaluate = loop,
       .bound = bound_loop},
  };
}

}  // namespace opdiff::tfl
