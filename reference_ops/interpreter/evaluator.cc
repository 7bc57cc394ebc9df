#include "reference_ops/interpreter/evaluator.h"

#include <set>

#include "reference_ops/core/text.h"
#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/scopes.h"
#include "reference_ops/interpreter/subgraphs.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using DefinedNames = std::set<std::string_view>;

struct MissingOperators {
  std::set<std::string_view> lacking;
  std::set<std::string_view> random;

  void add_those_of(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      if (!find_operator(node.op_type))
        (is_nondeterministic(node) ? random : lacking).insert(node.op_type);
      for (const auto& attribute : node.attributes) {
        if (const auto* subgraph = std::get_if<Subgraph>(&attribute.second))
          add_those_of(**subgraph);
      }
    }
  }
};

// One refusal names them all, so that a user need not find them one by one.
void require_operators(const Graph& graph) {
  MissingOperators missing;
  missing.add_those_of(graph);
  Strings reasons;
  if (!missing.lacking.empty()) {
    reasons.push_back(fmt::format("the reference has no operator{} {}",
                                  missing.lacking.size() > 1 ? "s" : "",
                                  join(missing.lacking, ", ")));
  }
  if (!missing.random.empty()) {
    reasons.push_back(
        fmt::format("the model draws random values ({}), so no one output is the right one",
                    join(missing.random, ", ")));
  }
  OPDIFF_REQUIRE(reasons.empty(), "{}", join(reasons, "; "));
}

void check_scope(const Graph& graph, const DefinedNames& outer);

void check_node(const Node& node, int opset, DefinedNames& defined) {
  operator_for(node, opset);
  for (const auto& attribute : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute.second);
    if (subgraph) within(attribute.first, [&] { check_scope(**subgraph, defined); });
  }
  for (const std::string& name : node.inputs) {
    OPDIFF_REQUIRE(name.empty() || defined.contains(name),
                   "it reads '{}', which no input, constant or earlier node gives", name);
  }
  for (const std::string& name : node.outputs) {
    OPDIFF_REQUIRE(name.empty() || defined.insert(name).second,
                   "it writes '{}', which already has a producer", name);
  }
}

void check_scope(const Graph& graph, const DefinedNames& outer) {
  OPDIFF_REQUIRE(graph.opset >= 1 && graph.opset <= kNewestOpset,
                 "the opset must lie in [1, {}], but is {}", kNewestOpset, graph.opset);
  DefinedNames defined;
  for (const Port& port : graph.inputs) {
    OPDIFF_REQUIRE(defined.insert(port.name).second, "two inputs are named '{}'", port.name);
  }
  for (const auto& constant : graph.constants) defined.insert(constant.first);
  for (const Variable& variable : graph.variables) defined.insert(variable.name);
  for (const std::string& name : outer.empty() ? Strings{} : outer_reads_of(graph)) {
    if (const auto found = outer.find(name); found != outer.end()) defined.insert(*found);
  }
  for (const Node& node : graph.nodes) {
    within(describe(node), [&] { check_node(node, graph.opset, defined); });
  }
  for (const Port& port : graph.outputs) {
    OPDIFF_REQUIRE(defined.contains(port.name), "nothing gives the output '{}'", port.name);
  }
}

// Runs all nodes, and drops each value after its last use.
void evaluate_nodes(const Graph& graph, NamedTensors& values, const EvaluationOptions& options) {
  const std::vector<Strings> last = last_uses(graph);
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    evaluate_node(graph.nodes[place], graph, values, options);
    for (const std::string& name : last[place]) values.erase(name);
  }
}

Tensor fresh_state(const Declaration& declared) {
  const Ints& zero_points = declared.quantization.zero_points;
  return Tensor::from_ints(
      declared.type, declared.shape,
      Ints(element_count(declared.shape),
           zero_points.empty() || info(declared.type).is_float() ? 0 : zero_points[0]));
}

Tensors outputs_of(const Graph& graph, const NamedTensors& values) {
  Tensors outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(values.at(port.name));
    OPDIFF_REQUIRE(!port.has_type || outputs.back().type() == port.type,
                   "output '{}' is declared as {}, but is {}", port.name, name_of(port.type),
                   name_of(outputs.back().type()));
  }
  return outputs;
}

bool has_quantized_type(const Declaration& declared) {
  return info(declared.type).is_integer() && info(declared.type).bits <= 16;
}

std::string input_names(const Graph& graph) {
  Strings names;
  for (const Port& port : graph.inputs) {
    if (!graph.constants.contains(port.name)) names.push_back(port.title() + " " + port.describe());
  }
  return names.empty() ? "none" : join(names, ", ");
}

}  // namespace

std::string describe(const Node& node) {
  if (!node.name.empty()) return fmt::format("node '{}' ({})", node.name, node.op_type);
  for (const std::string& output : node.outputs) {
    if (!output.empty()) return fmt::format("the {} node that gives '{}'", node.op_type, output);
  }
  return fmt::format("an unnamed {} node", node.op_type);
}

void check_graph(const Graph& graph) {
  require_operators(graph);
  check_scope(graph, {});
}

NamedTensors bind_inputs(const Graph& graph, const NamedTensors& inputs,
                         const NamedTensors* before) {
  NamedTensors values = graph.constants;
  for (const Variable& variable : graph.variables) {
    values.emplace(variable.name, before ? before->at(variable.updated)
                                         : fresh_state(graph.declaration(variable.name)));
  }
  for (const auto& [name, tensor] : inputs) {
    const auto port = std::ranges::find(graph.inputs, name, &Port::name);
    OPDIFF_REQUIRE(port != graph.inputs.end(), "the model has no input '{}'; its inputs are: {}",
                   name, input_names(graph));
    OPDIFF_REQUIRE(port->accepts(tensor), "input '{}' must be {}, but is {}", port->title(),
                   port->describe(), tensor.describe());
    values.insert_or_assign(name, tensor);
  }
  for (const Port& port : graph.inputs) {
    OPDIFF_REQUIRE(values.contains(port.name), "input '{}' is missing; the model's inputs are: {}",
                   port.title(), input_names(graph));
  }
  return values;
}

Tensors results_of(const Node& node, const Graph& graph, const NamedTensors& values,
                   const EvaluationOptions& options) {
  Invocation call{node, graph, graph.opset, options, {}};
  for (const std::string& name : node.inputs) {
    call.inputs.push_back(name.empty() ? nullptr : &values.at(name));
  }
  for (const std::string& name : captured_by(node)) call.inputs.push_back(&values.at(name));
  return operator_for(node, graph.opset).evaluate(call);
}

void bind_results(const Node& node, const Graph& graph, Tensors results, NamedTensors& values) {
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (!node.has_output(slot)) continue;
    OPDIFF_REQUIRE(slot < results.size(), "it gives {} outputs, but has {}", results.size(),
                   node.outputs.size());
    const auto declared = graph.declared.find(node.outputs[slot]);
    OPDIFF_REQUIRE(
        declared == graph.declared.end() || declared->second.type == results[slot].type(),
        "output '{}' is declared as {}, but is {}", node.outputs[slot],
        name_of(declared->second.type), name_of(results[slot].type()));
    values.emplace(node.outputs[slot], std::move(results[slot]));
  }
}

void evaluate_node(const Node& node, const Graph& graph, NamedTensors& values,
                   const EvaluationOptions& options) {
  within(describe(node),
         [&] { bind_results(node, graph, results_of(node, graph, values, options), values); });
}

NamedTensors evaluate_all(const Graph& graph, const NamedTensors& inputs,
                          const EvaluationOptions& options, const NamedTensors* before) {
  NamedTensors values = bind_inputs(graph, inputs, before);
  for (const Node& node : graph.nodes) evaluate_node(node, graph, values, options);
  return values;
}

Tensors evaluate_subgraph(const Graph& graph, NamedTensors values,
                          const EvaluationOptions& options) {
  values.insert(graph.constants.begin(), graph.constants.end());
  evaluate_nodes(graph, values, options);
  return outputs_of(graph, values);
}

std::vector<Tensors> evaluate_calls(const Graph& graph, std::span<const NamedTensors> calls,
                                    const EvaluationOptions& options) {
  check_graph(graph);
  std::vector<Tensors> outputs;
  NamedTensors values;
  for (const NamedTensors& inputs : calls) {
    values = bind_inputs(graph, inputs, outputs.empty() ? nullptr : &values);
    evaluate_nodes(graph, values, options);
    outputs.push_back(outputs_of(graph, values));
  }
  return outputs;
}

std::optional<std::vector<Tensors>> evaluate_if_able(const Graph& graph,
                                                     std::span<const NamedTensors> calls,
                                                     Profile profile) {
  try {
    return evaluate_calls(graph, calls, {{}, false, profile});
  } catch (const Error&) {
    return std::nullopt;
  }
}

Tensors evaluate(const Graph& graph, const NamedTensors& inputs, const EvaluationOptions& options) {
  return evaluate_calls(graph, {&inputs, 1}, options)[0];
}

bool follows_profile(const Node& node, const Graph& graph) {
  if (format_of(node.op_type) != Format::kTflite || !node.has_output(0)) return false;
  const Operator& op = operator_for(node, graph.opset);
  if (!op.bound || op.kind == OperatorKind::kControl) return false;
  const Declaration& result = graph.declaration(node.outputs[0]);
  const auto has_other_scale = [&](const std::string& name) {
    const auto input = graph.declared.find(name);
    return input != graph.declared.end() && has_quantized_type(input->second) &&
           input->second.quantization != result.quantization;
  };
  const bool rescales = std::ranges::any_of(node.inputs, has_other_scale);
  if (op.kind == OperatorKind::kCopy) return rescales;
  // A comparison rescales its operands, though its result is not quantised.
  return has_quantized_type(result) || (rescales && !info(result.type).is_float());
}

bool follows_profile(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return follows_profile(node, graph) ||
           std::ranges::any_of(node.attributes, [](const auto& attribute) {
             const auto* subgraph = std::get_if<Subgraph>(&attribute.second);
             return subgraph && follows_profile(**subgraph);
           });
  });
}

}  // namespace opdiff
