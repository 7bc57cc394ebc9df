#include "targets/rules/node_facts.h"

#include <regex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/core/text.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/recurrent/recurrence.h"
#include "reference_ops/transpose/transpose.h"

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
                  {"used", bit(has_port(graph.outputs, name) || !wiring.readers(name).empty())}};
  if (graph.declared.contains(name))
    facts["scales"] = {std::to_string(graph.declaration(name).quantization.scales.size())};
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

// Of a Slice of either format: it runs on a tensor of positions, to see which ones it leaves out.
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
  Ints axes = first_axes(std::ssize(perm));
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
    const std::string op = lower_case(without_prefix(next.op_type));
    const bool is_layer = cell_of(next.op_type) || op.ends_with("lstm") || op == "while";
    if (is_layer || is_one_of(op, {"squeeze", "unsqueeze", "reshape", "transpose"}))
      most = std::max(most, layers_after(next, graph, wiring, depth + 1) + (is_layer ? 1 : 0));
  }
  return most;
}

// The graph has a TFLite LSTM's new states as further outputs, which the file does not.
bool is_new_state(const std::string& name, const Node& node, const Graph& graph) {
  return node.op_type.ends_with("LSTM") && name != node.outputs[0] &&
         contains(node.outputs, name) &&
         std::ranges::count(graph.variables, name, &Variable::updated) > 0;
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
  const std::string op = lower_case(without_prefix(node.op_type));
  if (data && op.ends_with("slice"))
    facts["cut_axis"] = as_texts(axes_cut_by(node, graph, known, data->shape));
  if (data && op == "transpose")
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
  add_operator_facts(facts, node, graph, known);
  return facts;
}

bool is_fact(const std::string& name) {
  static const std::regex facts(
      R"(opset|inputs|layers_after|custom_activation|cut_axis|moved_axis|attribute(\.\w+)?|)"
      R"(((in|out)put\d*|later_(in|out)put)\.(constant|used|scales|type|rank|length\d*|later_length))");
  return std::regex_match(name, facts);
}

}  // namespace opdiff
