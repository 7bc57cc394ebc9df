#include "fuzz/case/as_line.h"

#include "fuzz/case/line.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// The input that a stage reads from the one before. It is the first, unless that is a setting or a
// condition.
const std::string& data_input(const Node& node) {
  using enum OperandRole;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (contains(std::array{kData, kMoved, kTerm}, role_of(node, slot))) return node.inputs[slot];
  }
  return node.inputs.at(0);
}

Stage stage_for(const NodeWithValues& source) {
  const auto kinds = all_stage_kinds();
  const auto kind = std::ranges::find(kinds, source.node.op_type, &StageKind::op_type);
  OPDIFF_REQUIRE(kind != kinds.end() && kind->reads_nodes, "no stage stands for it");
  Stage stage(kind->name);
  if (source.is_first && !stage.reads_sequence())
    stage.set("shape", source.values.at(data_input(source.node)).shape());
  if (kind->read_node) kind->read_node(source, stage);
  for (const auto& [name, value] : source.node.attributes) {
    const Key* key = find_key(stage.keys(), name);
    if (key && !stage.has(key->name) &&
        (key->kind != ValueKind::kFlag || attribute_text(value) != "0"))
      stage.set(key->name, attribute_text(value));
  }
  return stage;
}

}  // namespace

void NodeWithValues::copy_lists(size_t first_slot, const Words& keys, Stage& stage) const {
  for (size_t k = 0; k < keys.size(); ++k) {
    if (!node.has_input(first_slot + k)) continue;
    const Tensor& list = input(first_slot + k);
    if (list.size() == 0) continue;
    if (list.type_info().is_float()) {
      const std::vector<double> reals = list.reals();
      stage.set(keys[k], Floats(reals.begin(), reals.end()));
    } else {
      stage.set(keys[k], list.ints());
    }
  }
}

std::optional<Spec> as_line(const Case& piece) {
  const Graph& graph = piece.graph;
  try {
    check_graph(graph);
    const NamedTensors values = evaluate_all(graph, piece.calls.at(0));
    Spec spec;
    for (size_t k = 0; k < graph.nodes.size(); ++k) {
      const Node& node = graph.nodes[k];
      if (!node.has_input(0) || (k > 0 && !contains(graph.nodes[k - 1].outputs, data_input(node))))
        return std::nullopt;
      spec.stages.push_back(stage_for({node, values, k == 0}));
    }
    const ElementType type = values.at(data_input(graph.nodes.at(0))).type();
    if (type != ElementType::kFloat32) spec.common.set("type", name_of(type));
    if (graph.format == Format::kOnnx) spec.common.set("opset", graph.opset);
    if (piece.calls.size() > 1) spec.common.set("calls", piece.calls.size());
    return parse_line(to_line(spec));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace opdiff
