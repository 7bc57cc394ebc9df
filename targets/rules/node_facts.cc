#include "targets/rules/node_facts.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/operator_schemas.h"
#include "targets/formats/tflite/builtins.h"

namespace opdiff {
namespace {

template <class Items>
Strings as_texts(const Items& items) {
  Strings texts;
  for (const auto& item : items) texts.push_back(fmt::format("{}", item));
  return texts;
}

Strings attribute_values(const Attribute& attribute) {
  if (const auto* ints = std::get_if<Ints>(&attribute)) return as_texts(*ints);
  if (const auto* floats = std::get_if<Floats>(&attribute)) return as_texts(*floats);
  if (const auto* strings = std::get_if<Strings>(&attribute)) return *strings;
  if (const auto* text = std::get_if<std::string>(&attribute)) return {*text};
  return {attribute_text(attribute)};
}

NodeFacts tensor_facts(const std::string& name, const Graph& graph, const KnownValues& known,
                       const Wiring& wiring) {
  const auto bit = [](bool holds) { return Strings{holds ? "1" : "0"}; };
  NodeFacts facts{{"constant", bit(known.is_folded(name))},
                  {"stored", bit(known.constant(name) != nullptr)},
                  {"used", bit(has_port(graph.outputs, name) || !wiring.readers(name).empty())}};
  if (graph.declared.contains(name)) {
    const Quantization& quantization = graph.declaration(name).quantization;
    facts["scales"] = {std::to_string(quantization.scales.size())};
    facts["scale"] = as_texts(quantization.scales);
    facts["zero_point"] = as_texts(quantization.zero_points);
  }
  // Longer tensors are data, and no rule is about those.
  constexpr int64_t kLongestList = 16;
  const Tensor* value = known.constant(name);
  if (value && value->type_info().is_integer() && value->size() <= kLongestList)
    facts["value"] = as_texts(value->ints());
  const std::optional<KnownValues::Form> form = known.form(name);
  if (!form) return facts;
  const Strings lengths = as_texts(form->shape);
  facts["type"] = {std::string(name_of(form->type))};
  facts["rank"] = {std::to_string(lengths.size())};
  facts["length"] = lengths;
  if (!lengths.empty()) facts["later_length"] = {lengths.begin() + 1, lengths.end()};
  for (size_t axis = 0; axis < lengths.size(); ++axis)
    facts[fmt::format("length{}", axis)] = {lengths[axis]};
  return facts;
}

// Runs a Slice of either format on a tensor of positions, to see on which axes it leaves some out.
Ints axes_cut_by(const Node& node, const Graph& graph, const KnownValues& known,
                 const Shape& shape) {
  NamedTensors values{{node.inputs[0], counting_tensor(shape)}};
  for (const std::string& name : std::span(node.inputs).subspan(1)) {
    if (name.empty()) continue;
    if (!known.value(name)) return {};
    values.emplace(name, *known.value(name));
  }
  const Tensor positions = results_of(node, graph, values).at(0);
  Ints axes;
  for (const auto& [axis, picks] : picks_behind(positions, shape)) {
    if (!picks.empty() && std::ssize(picks) < shape[axis]) axes.push_back(axis);
  }
  return axes;
}

Ints axes_moved_by(const Node& node, const KnownValues& known, int64_t rank) {
  const Tensor* given = node.has_input(1) ? known.value(node.inputs[1]) : nullptr;
  if (node.has_input(1) && !given) return {};
  const Ints perm = given ? given->ints() : node.get("perm", reversed_axes(rank));
  Ints axes = iota(std::ssize(perm));
  std::erase_if(axes,
                [&](int64_t axis) { return perm[axis] == axis || perm[axis] + rank == axis; });
  return axes;
}

// The most recurrent layers on a path from this node's first output, with only reshaping between.
int64_t layers_after(const Node& node, const Graph& graph, const Wiring& wiring, int depth) {
  constexpr int kFarthest = 8;
  int64_t most = 0;
  if (!node.has_output(0) || depth == kFarthest) return most;
  for (const int64_t place : wiring.readers(node.outputs[0])) {
    const Node& next = graph.nodes[place];
    const bool is_layer = node_kind(next) == OperatorKind::kRecurrent ||
                          has_property(next, OpProperty::kRecurrentLoop);
    if (is_layer || has_property(next, OpProperty::kRearrangesAxes))
      most = std::max(most, layers_after(next, graph, wiring, depth + 1) + (is_layer ? 1 : 0));
  }
  return most;
}

// The graph has a TFLite LSTM's new states as further outputs, which the file does not.
bool is_new_state(const std::string& name, const Node& node, const Graph& graph) {
  return node_kind(node) == OperatorKind::kRecurrent && name != node.outputs[0] &&
         contains(node.outputs, name) &&
         std::ranges::count(graph.variables, name, &Variable::updated) > 0;
}

void add_defaults(NodeFacts& facts, const Node& node, const Graph& graph,
                  const KnownValues& known) {
  const auto schema = operator_schemas().find(node.op_type);
  if (schema == operator_schemas().end()) return;
  const auto data = node.has_input(0) ? known.form(node.inputs[0]) : std::nullopt;
  for (const auto& [name, attribute] : schema->second.attributes) {
    if (node.attributes.contains(name)) continue;
    Strings& values = facts[default_of_fact("attribute." + name)];
    const auto later = attribute.defaults.upper_bound(graph.opset);
    if (later != attribute.defaults.begin()) values = std::prev(later)->second;
    if (values.empty()) {
      if (const auto implied = implied_default(node, name, data ? std::ssize(data->shape) : 0))
        values = attribute_values(*implied);
    }
  }
}

void add_last_axis(NodeFacts& facts, const Node& node) {
  const std::string given = "attribute.axis";
  const Strings& axis = facts[facts.contains(given) ? given : default_of_fact(given)];
  const Strings& rank = facts[axis_is_of_output(node) ? "output0.rank" : "input0.rank"];
  if (axis.size() != 1 || rank.empty()) return;
  const bool is_last = is_one_of(axis[0], {"-1", std::to_string(parse_int(rank[0]) - 1)});
  facts["last_axis"] = {is_last ? "1" : "0"};
}

// How the first two inputs relate.
void add_operand_facts(NodeFacts& facts, const Node& node, const KnownValues& known) {
  const auto a = node.has_input(0) ? known.form(node.inputs[0]) : std::nullopt;
  const auto b = node.has_input(1) ? known.form(node.inputs[1]) : std::nullopt;
  if (!a || !b) return;
  const auto set = [&](const char* name, bool holds) { facts[name] = {holds ? "1" : "0"}; };
  set("same_type", a->type == b->type);
  set("same_rank", a->shape.size() == b->shape.size());
  set("same_shape", a->shape == b->shape);
  if (!a->shape.empty() && !b->shape.empty())
    set("same_last_length", a->shape.back() == b->shape.back());
}

void add_operator_facts(NodeFacts& facts, const Node& node, const Graph& graph,
                        const KnownValues& known) {
  if (const std::optional<Cell> cell = cell_of(node.op_type)) {
    const Strings defaults = default_activations(*cell);
    const Strings names = node.get<Strings>("activations", {});
    for (size_t i = 0; i < names.size(); ++i) {
      if (lower_case(names[i]) != lower_case(defaults[i % defaults.size()]))
        facts["custom_activation"].push_back(names[i]);
    }
  }
  const auto data = node.has_input(0) ? known.form(node.inputs[0]) : std::nullopt;
  if (data && operator_has_fact(node.op_type, "cut_axis"))
    facts["cut_axis"] = as_texts(axes_cut_by(node, graph, known, data->shape));
  if (data && operator_has_fact(node.op_type, "moved_axis"))
    facts["moved_axis"] = as_texts(axes_moved_by(node, known, std::ssize(data->shape)));
}

}  // namespace

NodeFacts facts_of(const Node& node, const Graph& graph, const KnownValues& known,
                   const Wiring& wiring) {
  NodeFacts facts{
      {"opset", graph.format == Format::kOnnx ? Strings{std::to_string(graph.opset)} : Strings{}},
      {"inputs", {std::to_string(node.inputs.size())}},
      {"layers_after", {std::to_string(layers_after(node, graph, wiring, 0))}}};
  for (const auto& [name, value] : node.attributes) {
    facts["attribute." + name] = attribute_values(value);
    facts["attribute"].push_back(name);
  }
  for (const auto& [side, names] : {std::pair{"input", node.inputs}, {"output", node.outputs}}) {
    for (size_t slot = 0; slot < names.size(); ++slot) {
      if (names[slot].empty() || is_new_state(names[slot], node, graph)) continue;
      for (const auto& [fact, values] : tensor_facts(names[slot], graph, known, wiring)) {
        facts[fmt::format("{}{}.{}", side, slot, fact)] = values;
        append(facts[fmt::format("{}.{}", side, fact)], values);
        if (slot > 0) append(facts[fmt::format("later_{}.{}", side, fact)], values);
      }
    }
  }
  if (graph.format == Format::kTflite)
    facts["version"] = {
        std::to_string(node.version > 0 ? node.version : tfl::operator_version(node, graph))};
  add_defaults(facts, node, graph, known);
  add_last_axis(facts, node);
  add_operand_facts(facts, node, known);
  add_operator_facts(facts, node, graph, known);
  return facts;
}

bool operator_has_fact(const std::string& op_type, std::string_view fact) {
  const Operator* op = find_operator(op_type);
  if (fact == "cut_axis") return op && op->family == "slice";
  if (fact == "moved_axis") return op && op->family == "transpose";
  if (fact == "custom_activation") return cell_of(op_type).has_value();
  const auto schema = operator_schemas().find(op_type);
  return schema == operator_schemas().end() || schema->second.attributes.contains("axis");
}

}  // namespace opdiff
