#include "harness/fix/rewrites/editor.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {

GraphEditor::GraphEditor(const Graph& graph, int64_t place, EditContext context)
    : graph_(graph),
      wiring_(graph),
      node_(graph.nodes.at(place)),
      context_(std::move(context)),
      values_(context_.values),
      removed_{node_.origin} {
  values_.capture(node_.inputs);
}

const Node* GraphEditor::producer(const std::string& name) const {
  const std::optional<int64_t> place = wiring_.producer(name);
  return place ? &graph_.nodes[*place] : nullptr;
}

std::vector<const Node*> GraphEditor::readers(const std::string& name) const {
  std::vector<const Node*> nodes;
  for (const int64_t place : wiring_.readers(name)) nodes.push_back(&graph_.nodes[place]);
  return nodes;
}

const Tensor& GraphEditor::value(const std::string& name) const {
  values_.capture({name});
  const Tensor* known = values_.find(name);
  if (!known) fail("no host can compute '{}'", name);
  return *known;
}

const Tensor& GraphEditor::fixed(const std::string& name) const {
  OPDIFF_REQUIRE(values_.is_fixed(name), "'{}' is known only at run time", name);
  return value(name);
}

const Tensor* GraphEditor::at_other_lengths(const std::string& name) const {
  if (graph_.constants.contains(name)) return &graph_.constants.at(name);
  Values& other = *context_.other_shapes;
  other.capture({name});
  const Node* node = producer(name);
  if (other.find(name) || !node || node->origin >= 0) return other.find(name);
  // An earlier rewrite added this node, so no host knows it.
  NamedTensors known;
  for (const std::string& read : reads_of(*node)) {
    const Tensor* operand = at_other_lengths(read);
    if (!operand) return nullptr;
    known.emplace(read, *operand);
  }
  evaluate_node(*node, graph_, known);
  other.add(name, known.at(name));
  return other.find(name);
}

bool GraphEditor::has_fixed_length(const std::string& name, int64_t axis) const {
  if (!context_.other_shapes) return true;
  const Tensor* other = at_other_lengths(name);
  return other && other->rank() == value(name).rank() &&
         other->shape().at(axis) == shape(name).at(axis);
}

Port GraphEditor::port_for(const std::string& name) const {
  Port port = Port::like(name, value(name));
  if (context_.other_shapes) port.dimensions = std::vector<Dimension>(value(name).rank());
  return port;
}

Invocation GraphEditor::invocation(const Node& node) const {
  static const EvaluationOptions options;
  Invocation call{node, graph_, graph_.opset, options, {}};
  for (const std::string& name : node.inputs)
    call.inputs.push_back(name.empty() ? nullptr : &value(name));
  return call;
}

std::string GraphEditor::fresh_name(std::string_view what) {
  std::string name;
  do {
    name = fmt::format("opdiff_{}_{}", lower_case(what), ++context_.serial);
  } while (values_.find(name) || wiring_.producer(name) || graph_.declared.contains(name));
  return name;
}

std::string GraphEditor::constant(Tensor value, Quantization quantization) {
  std::string name = fresh_name("constant");
  if (!is_onnx()) graph_.declared[name] = {value.type(), value.shape(), std::move(quantization)};
  graph_.constants.emplace(name, value);
  values_.add(name, std::move(value));
  values_.mark_fixed(name);
  return name;
}

std::string GraphEditor::list(const Ints& values) {
  return constant(Tensor::list(values, is_onnx() ? ElementType::kInt64 : ElementType::kInt32));
}

std::string GraphEditor::number(double value, const std::string& like) {
  return constant(Tensor::from_reals(this->value(like).type(), {}, {value}));
}

std::string GraphEditor::like(const std::string& old, const Ints& perm) {
  std::string name = fresh_name("result");
  values_.add(name, opdiff::transpose(value(old), perm));
  if (!is_onnx())
    graph_.declared[name] = {value(old).type(), shape(name), graph_.declaration(old).quantization};
  return name;
}

Strings GraphEditor::add_many_as(const Declaration& result, std::string_view op, Strings inputs,
                                 Attributes attributes, size_t results) {
  Node node{fmt::format("{}{}", is_onnx() ? "" : kTflitePrefix, op),
            std::move(inputs),
            {},
            std::move(attributes),
            fresh_name("node")};
  node.origin = -context_.serial - 1;
  NamedTensors known;
  for (const std::string& name : reads_of(node)) known.emplace(name, value(name));
  for (size_t k = 0; k < results; ++k) {
    const std::string& name = node.outputs.emplace_back(fresh_name(op));
    if (!is_onnx()) graph_.declared[name] = {result.type, {}, result.quantization};
  }
  evaluate_node(node, graph_, known);
  for (const std::string& name : node.outputs) {
    if (!is_onnx()) graph_.declared[name].shape = known.at(name).shape();
    values_.add(name, known.at(name));
  }
  return added_.emplace_back(std::move(node)).outputs;
}

Strings GraphEditor::add_many(std::string_view op, Strings inputs, Attributes attributes,
                              size_t results) {
  const Declaration like = is_onnx() ? Declaration{} : graph_.declaration(inputs.at(0));
  return add_many_as(like, op, std::move(inputs), std::move(attributes), results);
}

std::string GraphEditor::add(std::string_view op, Strings inputs, Attributes attributes) {
  return add_many(op, std::move(inputs), std::move(attributes), 1)[0];
}

std::string GraphEditor::add_as(const Declaration& result, std::string_view op, Strings inputs,
                                Attributes attributes) {
  return add_many_as(result, op, std::move(inputs), std::move(attributes), 1)[0];
}

std::string GraphEditor::add_variant(Strings inputs, Attributes attributes) {
  return is_onnx() ? add(node_.op_type, std::move(inputs), std::move(attributes))
                   : add_as(graph_.declaration(node_.outputs.at(0)), without_prefix(node_.op_type),
                            std::move(inputs), std::move(attributes));
}

std::string GraphEditor::parameter(Tensor example) {
  std::string name = fresh_name("parameter");
  values_.add(name, std::move(example));
  return name;
}

Subgraph GraphEditor::subgraph(const Strings& parameters, const std::function<Strings()>& write) {
  std::vector<Node> outside = std::exchange(added_, {});
  Graph body{graph_.opset, {}, {}, {}, {}};
  for (const std::string& name : parameters) body.inputs.push_back(port_for(name));
  for (const std::string& name : write()) {
    const bool is_taken = has_port(body.outputs, name) || contains(parameters, name);
    body.outputs.push_back(port_for(is_taken ? add("Identity", {name}) : name));
  }
  body.nodes = std::exchange(added_, std::move(outside));
  return std::make_shared<const Graph>(std::move(body));
}

void GraphEditor::give(const std::string& old, const std::string& fresh) {
  if (old.empty()) return;
  const bool is_free =
      !renamed_.contains(fresh) &&
      std::ranges::any_of(added_, [&](const Node& node) { return contains(node.outputs, fresh); });
  renamed_[is_free     ? fresh
           : is_onnx() ? add("Identity", {fresh})
                       : reshape(fresh, shape(fresh))] = old;
}

void GraphEditor::replace_with(Node changed) {
  OPDIFF_REQUIRE(changed != node_, "it is in that form already");
  changed.origin = -++context_.serial - 1;
  changed.version = 0;
  added_.push_back(std::move(changed));
}

void GraphEditor::rewire(Strings inputs) { added_.emplace_back(node_).inputs = std::move(inputs); }

void GraphEditor::add_output(const std::string& name) {
  OPDIFF_REQUIRE(!has_port(graph_.outputs, name), "'{}' is an output", name);
  graph_.outputs.push_back(is_onnx() ? port_for(name) : graph_.declaration(name).as_port(name));
  interface_changes_.push_back(
      fmt::format("New output {} {}", name, graph_.outputs.back().describe()));
}

void GraphEditor::make_input(const std::string& old, const std::string& name) {
  OPDIFF_REQUIRE(!has_port(graph_.outputs, old), "'{}' is an output", old);
  const bool is_taken =
      values_.find(name) ? *values_.find(name) != value(old) : wiring_.producer(name).has_value();
  const std::string chosen = is_taken || has_port(graph_.inputs, name) ? fresh_name("input") : name;
  values_.add(chosen, value(old));
  if (!is_onnx()) (graph_.declared[chosen] = graph_.declaration(old)).origin = -1;
  rewired_[old] = chosen;
  needs_fixed_lengths_ = true;
  graph_.inputs.push_back(Port::like(chosen, value(old)));
  interface_changes_.push_back(
      fmt::format("New input {} {}", chosen, graph_.inputs.back().describe()));
}

void GraphEditor::replace_output(const std::string& old, const std::string& fresh) {
  OPDIFF_REQUIRE(readers(old).empty() && !has_port(graph_.outputs, fresh),
                 "other nodes read its result");
  Port& port = *std::ranges::find(graph_.outputs, old, &Port::name);
  const Port before = std::exchange(port, Port::like(fresh, value(fresh)));
  port.alias = before.alias;
  needs_fixed_lengths_ = true;
  interface_changes_.push_back(fmt::format("Output {} {} becomes {} {}", before.title(),
                                           before.describe(), port.title(), port.describe()));
}

// Only what the edit itself has left without a reader.
void GraphEditor::drop_what_is_unused(Strings candidates) {
  while (!candidates.empty()) {
    const Wiring wiring(graph_);
    const auto is_unused = [&](const std::string& name) {
      return wiring.readers(name).empty() && !has_port(graph_.outputs, name) &&
             std::ranges::find(graph_.variables, name, &Variable::updated) ==
                 graph_.variables.end();
    };
    std::set<int64_t> dead;
    for (const std::string& name : std::exchange(candidates, {})) {
      if (!is_unused(name)) continue;
      const std::optional<int64_t> place = wiring.producer(name);
      if (place && std::ranges::all_of(graph_.nodes[*place].outputs, is_unused)) {
        dead.insert(graph_.nodes[*place].origin);
        append(candidates, reads_of(graph_.nodes[*place]));
      }
      const auto port = std::ranges::find(graph_.inputs, name, &Port::name);
      if (port != graph_.inputs.end() && !graph_.constants.contains(name)) {
        if (rewired_.empty()) continue;
        interface_changes_.push_back(fmt::format("Input {} is gone", port->title()));
      }
      if (port != graph_.inputs.end()) graph_.inputs.erase(port);
      graph_.constants.erase(name);
    }
    std::erase_if(graph_.nodes, [&](const Node& node) { return dead.contains(node.origin); });
  }
}

GraphEditor::Result GraphEditor::finish() && {
  const auto rename = [](Strings& names, const std::map<std::string, std::string>& by) {
    for (std::string& name : names) name = by.contains(name) ? by.at(name) : name;
  };
  Strings touched;
  for (Node& node : added_) {
    rename(node.inputs, renamed_);
    rename(node.outputs, renamed_);
    append(touched, node.outputs);
  }
  for (const auto& entry : renamed_) graph_.declared.erase(entry.first);
  std::vector<Node> nodes;
  for (Node& node : graph_.nodes) {
    if (node.origin == node_.origin) append(nodes, std::move(added_));
    if (removed_.contains(node.origin)) {
      append(touched, node.inputs);
    } else {
      rename(nodes.emplace_back(std::move(node)).inputs, rewired_);
    }
  }
  graph_.nodes = in_order_of_use(std::move(nodes));
  OPDIFF_REQUIRE(outer_reads_of(graph_).empty(), "other nodes read a value that would go");
  drop_what_is_unused(std::move(touched));
  return {std::move(graph_), std::move(interface_changes_), needs_fixed_lengths_};
}

}  // namespace opdiff
