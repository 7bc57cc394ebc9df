#include "harness/model/piece.h"

#include <algorithm>

#include "fuzz/inputs/value_uses.h"
#include "harness/model/values.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/ops/properties.h"

namespace opdiff {
namespace {

// A resource variable cannot be read before the subgraph that sets it has run.
void add_initialization(const Graph& graph, Graph& part) {
  const auto names_variable = [](const Node& node) {
    return has_property(node, OpProperty::kNamesVariable);
  };
  if (std::ranges::none_of(part.nodes, names_variable)) return;
  for (const Node& node : graph.nodes) {
    if (has_property(node, OpProperty::kInitializesVariables) && !contains(part.nodes, node))
      part.nodes.insert(part.nodes.begin(), node);
  }
}

void declare_tensors(const Graph& graph, const Values& values, Graph& part) {
  for (const Node& node : part.nodes) {
    Strings names = node.inputs;
    append(names, node.outputs);
    if (part.format == Format::kTflite) {
      append(names, node.get<Strings>("intermediates", {}));
      append(names, node.get<Strings>("scratch", {}));
    }
    for (const std::string& name : names) {
      if (graph.opaque.contains(name)) part.opaque.insert(name);
      if (!graph.declared.contains(name)) continue;
      Declaration& declared = part.declared[name] = graph.declaration(name);
      const bool enters = part.constants.contains(name) || has_port(part.inputs, name);
      if (enters && values.find(name)) declared.shape = values.find(name)->shape();
    }
  }
}

}  // namespace

PieceCutter::PieceCutter(const Graph& graph) : graph_(graph), wiring_(graph) {
  for (const Port& port : graph.inputs) inputs_.emplace(port.name, &port);
  for (const Port& port : graph.outputs) outputs_.emplace(port.name, &port);
}

PieceCutter::Border PieceCutter::find_border(const Ints& nodes) const {
  const auto is_inside = [&](int64_t place) { return std::ranges::binary_search(nodes, place); };
  Border border;
  std::set<std::string> read;
  for (const int64_t place : nodes) {
    for (const std::string& name : reads_of(graph_.nodes[place])) {
      if (read.insert(name).second && !is_inside(wiring_.producer(name).value_or(-1)))
        border.entering.push_back(name);
    }
    for (const std::string& name : graph_.nodes[place].outputs) {
      const Ints& readers = wiring_.readers(name);
      const bool is_state = std::ranges::count(graph_.variables, name, &Variable::updated) > 0;
      if (!name.empty() && !is_state &&
          (outputs_.contains(name) || readers.empty() || !std::ranges::all_of(readers, is_inside)))
        border.leaving.push_back(name);
    }
  }
  return border;
}

Port PieceCutter::port_for(const Ports& declared, const std::string& name,
                           const Tensor* value) const {
  const auto own = declared.find(name);
  if (own != declared.end() && (own->second->has_type || !value)) return *own->second;
  if (value) return Port::like(name, *value);
  return graph_.declared.contains(name) ? Port{name, graph_.declaration(name).type}
                                        : Port{.name = name, .has_type = false};
}

Strings PieceCutter::border_of(const Ints& nodes) const {
  Border border = find_border(nodes);
  append(border.entering, border.leaving);
  return border.entering;
}

std::optional<Case> PieceCutter::cut_with_known(const Ints& nodes, const Values& values,
                                                const Strings& outputs) const {
  const Graph& graph = graph_;
  const Border border = find_border(nodes);
  Case piece{{graph.opset, {}, {}, {}, {}, graph.format}, {{}}};
  Graph& part = piece.graph;
  for (const int64_t place : nodes) part.nodes.push_back(graph.nodes[place]);
  add_initialization(graph, part);
  const auto is_fixed = [&](const std::string& name) {
    return values.is_fixed(name) || (graph.constants.contains(name) && !inputs_.contains(name));
  };
  // Some backends refuse a model without inputs.
  bool needs_input = std::ranges::all_of(border.entering, is_fixed);
  for (const std::string& name : border.entering) {
    const auto variable = std::ranges::find(graph.variables, name, &Variable::name);
    const Tensor* value = values.find(name) || !graph.constants.contains(name)
                              ? values.find(name)
                              : &graph.constants.at(name);
    if (variable != graph.variables.end()) {
      const bool updates = std::ranges::any_of(
          part.nodes, [&](const Node& node) { return contains(node.outputs, variable->updated); });
      part.variables.push_back({name, updates ? variable->updated : name});
    } else if (!value) {
      if (!graph.opaque.contains(name) || wiring_.producer(name)) return std::nullopt;
    } else if (is_fixed(name) &&
               !(part.format == Format::kOnnx && std::exchange(needs_input, false))) {
      part.constants.emplace(name, *value);
    } else {
      part.inputs.push_back(port_for(inputs_, name, value));
      piece.calls[0].emplace(name, *value);
    }
  }
  for (const std::string& name : outputs.empty() ? border.leaving : outputs) {
    if (!graph.opaque.contains(name) || outputs_.contains(name))
      part.outputs.push_back(port_for(outputs_, name, values.find(name)));
  }
  if (part.outputs.empty()) return std::nullopt;
  declare_tensors(graph, values, part);
  // The second call shows whether the state lives on.
  if (!part.variables.empty()) piece.calls.push_back(piece.calls[0]);
  return piece;
}

std::optional<Case> PieceCutter::cut(const Ints& nodes, Values& values,
                                     const Strings& outputs) const {
  values.capture(border_of(nodes));
  values.capture(outputs);
  std::optional<Case> piece = cut_with_known(nodes, values, outputs);
  if (piece) piece->model_bytes = values.source().write_part(piece->graph);
  return piece;
}

std::string structure_of(const Case& piece) {
  const Graph& graph = piece.graph;
  const ValueUses uses(graph);
  std::map<std::string, size_t> numbers;
  std::string text;
  const auto add_value = [&](const std::string& name) {
    text += fmt::format(" #{}",
                        name.empty() ? 0 : numbers.emplace(name, numbers.size() + 1).first->second);
    if (piece.calls[0].contains(name)) text += piece.calls[0].at(name).describe();
    if (has_port(graph.outputs, name)) text += "!";
    if (!graph.constants.contains(name)) return;
    text += "=" + graph.constants.at(name).describe();
    if (uses.of(name).is_setting) text += graph.constants.at(name).bytes();
  };
  for (const Node& node : graph.nodes) {
    text += node.op_type;
    for (const auto& [name, value] : node.attributes) {
      const bool has_text = !std::holds_alternative<Tensor>(value) &&
                            !std::holds_alternative<Subgraph>(value) &&
                            !std::holds_alternative<OtherAttribute>(value);
      if (name != "intermediates")
        text += fmt::format(" {}={}", name,
                            has_text ? attribute_text(value) : std::to_string(node.origin));
    }
    std::ranges::for_each(node.inputs, add_value);
    std::ranges::for_each(node.outputs, add_value);
    text += "\n";
  }
  return text;
}

}  // namespace opdiff
