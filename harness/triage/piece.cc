#include "harness/triage/piece.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

struct Border {
  Strings entering;
  Strings leaving;
};

Border find_border(const Graph& graph, const Ints& nodes) {
  std::set<std::string> inside;
  for (const int64_t place : nodes)
    inside.insert(graph.nodes[place].outputs.begin(), graph.nodes[place].outputs.end());
  std::set<std::string> read_inside;
  std::set<std::string> read_outside;
  Border border;
  for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
    const bool is_inside = std::ranges::binary_search(nodes, place);
    for (const std::string& name : reads_of(graph.nodes[place])) {
      if ((is_inside ? read_inside : read_outside).insert(name).second && is_inside &&
          !inside.contains(name))
        border.entering.push_back(name);
    }
  }
  for (const Port& port : graph.outputs) read_outside.insert(port.name);
  for (const int64_t place : nodes) {
    for (const std::string& name : graph.nodes[place].outputs) {
      const bool is_state =
          std::ranges::find(graph.variables, name, &Variable::updated) != graph.variables.end();
      if (!name.empty() && !is_state &&
          (read_outside.contains(name) || !read_inside.contains(name)))
        border.leaving.push_back(name);
    }
  }
  return border;
}

Port port_for(const Graph& graph, const std::vector<Port>& declared, const std::string& name,
              const Tensor* value) {
  const auto own = std::ranges::find(declared, name, &Port::name);
  if (own != declared.end() && (own->has_type || !value)) return *own;
  if (value) return Port::like(name, *value);
  return graph.declared.contains(name) ? Port{name, graph.declaration(name).type}
                                       : Port{.name = name, .has_type = false};
}

// A resource variable cannot be read before the subgraph that sets it has run.
void add_initialisation(const Graph& graph, Graph& part) {
  if (std::ranges::find(part.nodes, "tfl.VAR_HANDLE", &Node::op_type) == part.nodes.end()) return;
  for (const Node& node : graph.nodes) {
    if (node.op_type == "tfl.CALL_ONCE" && !contains(part.nodes, node))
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

Strings border_of(const Graph& graph, const Ints& nodes) {
  Border border = find_border(graph, nodes);
  append(border.entering, border.leaving);
  return border.entering;
}

std::optional<Case> cut_with_known(const Graph& graph, const Ints& nodes, const Values& values,
                                   const Strings& outputs) {
  const Border border = find_border(graph, nodes);
  Case piece{{graph.opset, {}, {}, {}, {}, graph.format}, {{}}};
  Graph& part = piece.graph;
  for (const int64_t place : nodes) part.nodes.push_back(graph.nodes[place]);
  add_initialisation(graph, part);
  const auto is_fixed = [&](const std::string& name) {
    return values.is_fixed(name) ||
           (graph.constants.contains(name) && !has_port(graph.inputs, name));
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
      if (!graph.opaque.contains(name) || Wiring(graph).producer(name)) return std::nullopt;
    } else if (is_fixed(name) &&
               !(part.format == Format::kOnnx && std::exchange(needs_input, false))) {
      part.constants.emplace(name, *value);
    } else {
      part.inputs.push_back(port_for(graph, graph.inputs, name, value));
      piece.calls[0].emplace(name, *value);
    }
  }
  for (const std::string& name : outputs.empty() ? border.leaving : outputs) {
    if (!graph.opaque.contains(name) || has_port(graph.outputs, name))
      part.outputs.push_back(port_for(graph, graph.outputs, name, values.find(name)));
  }
  if (part.outputs.empty()) return std::nullopt;
  declare_tensors(graph, values, part);
  // The second call shows whether the state lives on.
  if (!part.variables.empty()) piece.calls.push_back(piece.calls[0]);
  return piece;
}

std::optional<Case> cut(const Graph& graph, const Ints& nodes, Values& values) {
  values.capture(border_of(graph, nodes));
  std::optional<Case> piece = cut_with_known(graph, nodes, values);
  if (piece) piece->model_bytes = values.source().write_part(piece->graph);
  return piece;
}

std::string identity_of(const Case& piece) {
  const Graph& graph = piece.graph;
  std::map<std::string, size_t> numbers;
  std::string text;
  const auto add_value = [&](const std::string& name) {
    text += fmt::format(" #{}",
                        name.empty() ? 0 : numbers.emplace(name, numbers.size() + 1).first->second);
    if (piece.calls[0].contains(name)) text += piece.calls[0].at(name).describe();
    if (graph.constants.contains(name))
      text += fmt::format("={}{:x}", graph.constants.at(name).describe(),
                          std::hash<std::string_view>()(graph.constants.at(name).bytes()));
    if (graph.declared.contains(name))
      text += join(graph.declaration(name).quantization.scales, ",") +
              to_text(graph.declaration(name).quantization.zero_points);
    if (has_port(graph.outputs, name)) text += "!";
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
