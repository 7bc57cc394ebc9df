#include "harness/model/input_check.h"

#include "harness/diagnose/signature.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

bool reference_computes(int64_t place, Values& values) {
  const std::optional<Case> piece = values.cutter().cut_with_known({place}, values);
  try {
    return piece && !evaluate_calls(piece->graph, piece->calls).empty();
  } catch (const Error&) {
    return false;
  }
}

// Whether the host fails on these inputs at some node that the reference does not compute either.
bool is_beyond_both(const Graph& graph, const NamedTensors& inputs, const ModelSource& source,
                    const Runner& host) {
  Values values(source, graph, inputs, {host});
  Strings names;
  for (const Node& node : graph.nodes) append(names, node.outputs);
  values.capture(names);
  return std::ranges::any_of(values.nodes_beyond_host(),
                             [&](int64_t place) { return !reference_computes(place, values); });
}

}  // namespace

void require_suitable_inputs(const Case& model, const Failure& on_target, const Execution& on_host,
                             const ModelSource& source, const std::vector<Runner>& hosts) {
  if (on_target.kind == Failure::Kind::kFallback || !on_host.failure ||
      on_host.failure->stage != "run")
    return;
  const NamedTensors& inputs =
      model.calls.at(std::max<size_t>(on_host.outputs.size(), 1) - 1);  // the last that it began
  if (on_host.failure->kind != Failure::Kind::kTimeout &&
      !is_beyond_both(model.graph, inputs, source, hosts.at(0)))
    return;
  Strings forms;
  for (const Port& port : model.graph.inputs) {
    if (inputs.contains(port.name))
      forms.push_back(port.title() + " " + inputs.at(port.name).describe());
  }
  fail(
      "the inputs do not suit the model, since the host fails on them too: {}\nThey are: {}. Give "
      "others with --input or --shape",
      gist_of(on_host.failure->message), join(forms, ", "));
}

}  // namespace opdiff
