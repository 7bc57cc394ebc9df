#include "harness/fix/rewrites/editor.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {

GraphEditor::GraphEditor(const Graph& graph, int64_t place, Values& values, int64_t& serial)
    : graph_(graph),
      wiring_(graph),
      node_(graph.nodes.at(place)),
      values_(values),
      serial_(serial),
      removed_{node_.origin} {
  values.capture(node_.inputs);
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
    name = fmt::format("opdiff_{}_{}", lower_case(what), ++serial_);
  } while (values_.find(name) || wiring_.producer(name) || graph_.declared.contains(name));
  return name;
}

std::string GraphEditor::constant(Tensor value) {
  std::string name = fresh_name("constant");
  if (!is_onnx()) graph_.declared[name] = {value.type(), value.shape()};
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

Strings GraphEditor::add_many(std::string_view op, Strings inputs, Attributes attributes,
                              size_t results) {
  Node node{fmt::format("{}{}", is_onnx() ? "" : kTflitePrefix, op),
            std::move(inputs),
            {},
            std::move(attributes),
            fresh_name("node")};
  node.origin = -serial_ - 1;
  NamedTensors known;
  for (const std::string& name : node.inputs) {
    if (!name.empty()) known.emplace(name, value(name));
  }
  for (size_t k = 0; k < results; ++k) {
    const std::string& name = node.outputs.emplace_back(fresh_name(op));
    if (!is_onnx())
      graph_.declared[name] = {
          value(node.inputs[0]).type(), {}, graph_.declaration(node.inputs[0]).quantization};
  }
  evaluate_node(node, graph_, known);
  for (const std::string& name : node.outputs) {
    if (!is_onnx()) graph_.declared[name].shape = known.at(name).shape();
    values_.add(name, known.at(name));
  }
  return added_.emplace_back(std::move(node)).outputs;
}

std::string GraphEditor::add(std::string_view op, Strings inputs, Attributes attributes) {
  return add_many(op, std::move(inputs), std::move(attributes), 1)[0];
}

std::string GraphEditor::apply(std::string_view onnx_op, Strings inputs) {
  static const std::map<std::string_view, std::string_view> builtins{
      {"Add", "ADD"},   {"Sub", "SUB"},     {"Mul", "MUL"},    {"Sigmoid", "LOGISTIC"},
      {"Tanh", "TANH"}, {"Min", "MINIMUM"}, {"Max", "MAXIMUM"}};
  OPDIFF_REQUIRE(is_onnx() || builtins.contains(onnx_op), "opdiff has no TFLite form of {}",
                 onnx_op);
  return add(is_onnx() ? onnx_op : builtins.at(onnx_op), std::move(inputs));
}

std::string GraphEditor::reshape(const std::string& x, const Shape& shape) {
  return add(is_onnx() ? "Reshape" : "RESHAPE", {x, list(shape)});
}

std::string GraphEditor::transpose(const std::string& x, const Ints& perm) {
  return is_onnx() ? add("Transpose", {x}, {{"perm", perm}}) : add("TRANSPOSE", {x, list(perm)});
}

std::string GraphEditor::gather(const std::string& x, int64_t axis, const Ints& picks) {
  return add(is_onnx() ? "Gather" : "GATHER", {x, list(picks)}, {{"axis", axis}});
}

Strings GraphEditor::split(const std::string& x, int64_t axis, const Ints& lengths) {
  if (lengths == Ints{shape(x)[axis]}) return {x};
  if (!is_onnx()) {
    const std::string on_axis = constant(Tensor::from_ints(ElementType::kInt32, {}, {axis}));
    return add_many("SPLIT_V", {x, list(lengths), on_axis}, {{"num_splits", std::ssize(lengths)}},
                    lengths.size());
  }
  return graph_.opset >= 13
             ? add_many("Split", {x, list(lengths)}, {{"axis", axis}}, lengths.size())
             : add_many("Split", {x}, {{"axis", axis}, {"split", lengths}}, lengths.size());
}

std::string GraphEditor::concat(const Strings& parts, int64_t axis) {
  // TFLite Micro joins at most ten at once.
  constexpr int64_t kMostParts = 10;
  if (!is_onnx() && std::ssize(parts) > kMostParts) {
    Strings groups;
    for (int64_t k = 0; k < std::ssize(parts); k += kMostParts)
      groups.push_back(concat(
          {parts.begin() + k, parts.begin() + std::min(k + kMostParts, std::ssize(parts))}, axis));
    return concat(groups, axis);
  }
  return parts.size() == 1 ? parts[0]
                           : add(is_onnx() ? "Concat" : "CONCATENATION", parts, {{"axis", axis}});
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
  changed.origin = -++serial_ - 1;
  changed.version = 0;
  added_.push_back(std::move(changed));
}

void GraphEditor::make_input(const std::string& old, const std::string& name) {
  OPDIFF_REQUIRE(!has_port(graph_.outputs, old), "'{}' is an output", old);
  const bool is_taken =
      values_.find(name) ? *values_.find(name) != value(old) : wiring_.producer(name).has_value();
  const std::string chosen = is_taken || has_port(graph_.inputs, name) ? fresh_name("input") : name;
  values_.add(chosen, value(old));
  if (!is_onnx()) (graph_.declared[chosen] = graph_.declaration(old)).origin = -1;
  rewired_[old] = chosen;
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
  OPDIFF_REQUIRE(outer_reads_of(graph_).empty(), "a subgraph reads a value that would go");
  drop_what_is_unused(std::move(touched));
  return {std::move(graph_), std::move(interface_changes_)};
}

}  // namespace opdiff
