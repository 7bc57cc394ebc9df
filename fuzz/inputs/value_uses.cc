#include "fuzz/inputs/value_uses.h"

#include <algorithm>

#include "reference_ops/schema/operand_roles.h"

namespace opdiff {
namespace {

bool is_cast(const Node& node) { return is_one_of(node.op_type, {"Cast", "CastLike", "tfl.CAST"}); }

bool casts_to_float(const Graph& graph, const Node& node) {
  if (node.op_type == "tfl.CAST" && node.has_output(0))
    return info(graph.declaration(node.outputs[0]).type).is_float();
  const int64_t to = node.op_type == "Cast" ? node.get<int64_t>("to", 0) : 0;
  return std::ranges::any_of(all_types(), [&](const TypeInfo& type) {
    return type.is_float() && static_cast<int64_t>(type.type) == to;
  });
}

}  // namespace

void ValueUse::merge(const ValueUse& other) {
  for (const auto flag :
       {&ValueUse::is_setting, &ValueUse::is_direct_setting, &ValueUse::affects_setting,
        &ValueUse::is_unknown, &ValueUse::is_divisor, &ValueUse::is_exponent,
        &ValueUse::may_overflow, &ValueUse::is_scale, &ValueUse::is_zero_point})
    this->*flag = this->*flag || other.*flag;
  if (other.index_limit)
    index_limit = std::min(*other.index_limit, index_limit.value_or(INT64_MAX));
}

ValueUses::ValueUses(const Graph& graph) {
  add_shapes(graph);
  add_uses(graph);
}

ValueUse ValueUses::of(const std::string& name) const {
  const auto found = uses_.find(name);
  return found == uses_.end() ? ValueUse{} : found->second;
}

void ValueUses::add_shapes(const Graph& graph) {
  for (const auto& [name, value] : graph.constants) shapes_.emplace(name, value.shape());
  for (const auto& [name, declared] : graph.declared) shapes_.emplace(name, declared.shape);
  for (const Port& port : graph.inputs) {
    if (!port.dimensions) continue;
    Shape shape;
    for (const Dimension& dimension : *port.dimensions)
      shape.push_back(dimension.length.value_or(1));
    shapes_.emplace(port.name, shape);
  }
  for (const Node& node : graph.nodes) {
    if (!node.has_output(0)) continue;
    if (const auto* value = node.op_type == "Constant" ? node.find<Tensor>("value") : nullptr)
      shapes_.emplace(node.outputs[0], value->shape());
    // A table of embeddings is often stored in a narrower type.
    if (is_one_of(node.op_type, {"Identity", "Cast", "DequantizeLinear"}) && node.has_input(0) &&
        shapes_.contains(node.inputs[0]))
      shapes_.emplace(node.outputs[0], shapes_.at(node.inputs[0]));
  }
}

// From the last node to the first, so that the uses of a node's results are known.
void ValueUses::add_uses(const Graph& graph) {
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    // An ONNX subgraph reads the values around it by their names.
    for (const auto& attribute : node->attributes) {
      const auto* inner = std::get_if<Subgraph>(&attribute.second);
      if (!inner || graph.format != Format::kOnnx) continue;
      add_shapes(**inner);
      add_uses(**inner);
    }
    ValueUse of_results;
    for (const std::string& name : node->outputs) of_results.merge(of(name));
    for (size_t slot = 0; slot < node->inputs.size(); ++slot) {
      if (node->has_input(slot))
        uses_[node->inputs[slot]].merge(use_of_input(graph, *node, slot, of_results));
    }
  }
}

ValueUse ValueUses::use_of_input(const Graph& graph, const Node& node, size_t slot,
                                 const ValueUse& of_results) const {
  using enum OperandRole;
  const OperandRole role = role_of(node, slot);
  if (role == kUnread) return {};
  ValueUse use;
  if (role == kMoved) {
    use = of_results;
    use.may_overflow = use.may_overflow || is_cast(node);
    use.is_direct_setting = false;
    use.is_unknown = use.is_unknown && !casts_to_float(graph, node);
    return use;
  }
  const bool is_arithmetic = role == kTerm || role == kDivisor || role == kExponent;
  use.is_setting = role == kSetting || ((is_arithmetic || role == kIndex) && of_results.is_setting);
  use.is_direct_setting = role == kSetting;
  use.affects_setting = use.is_setting || of_results.affects_setting || of_results.index_limit ||
                        of_results.is_divisor || of_results.is_exponent;
  use.is_unknown = role == kUnknown || (is_arithmetic && of_results.is_unknown);
  if (role == kIndex) use.index_limit = indexed_length(node);
  use.is_divisor = role == kDivisor;
  use.is_exponent = role == kExponent;
  use.may_overflow = role != kCompared;
  use.is_scale = role == kScale;
  use.is_zero_point = role == kZeroPoint;
  return use;
}

int64_t ValueUses::indexed_length(const Node& node) const {
  const bool is_lookup = node.op_type == "tfl.EMBEDDING_LOOKUP";
  const bool is_gather = is_one_of(node.op_type, {"Gather", "GatherElements", "tfl.GATHER"});
  const size_t slot = is_lookup ? 1 : 0;
  if ((!is_lookup && !is_gather) || !node.has_input(slot) || !shapes_.contains(node.inputs[slot]))
    return 1;
  const Shape& shape = shapes_.at(node.inputs[slot]);
  const auto given = node.get<int64_t>("axis", 0);
  const int64_t axis = given < 0 ? given + std::ssize(shape) : given;
  return axis >= 0 && axis < std::ssize(shape) ? std::max<int64_t>(shape[axis], 1) : 1;
}

}  // namespace opdiff
