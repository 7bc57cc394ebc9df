#pragma once

#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/graph_bounds.h"

// For tests and examples only. It needs no test framework.
namespace opdiff::testing {

using Reals = std::vector<double>;

inline Tensor floats(const Shape& shape, const Reals& values) {
  return Tensor::from_reals(ElementType::kFloat32, shape, values);
}
inline Tensor floats(const Reals& values) { return floats({std::ssize(values)}, values); }

inline Tensor integers(ElementType type, const Ints& values) { return Tensor::list(values, type); }

// One node named "n", with constants for inputs. A TFLite node's integers of 8 bits have a scale of
// 1/64 and a zero point of 0.
struct Single {
  std::string op_type;
  std::vector<std::optional<Tensor>> inputs;
  decltype(Node::attributes) attributes{};
  int opset = 22;
  size_t outputs = 1;
  ElementType declared_type = ElementType::kFloat32;  // of a TFLite node's outputs

  [[nodiscard]] Graph graph() const {
    Graph graph{opset, {}, {}, {}, {{op_type, {}, {}, attributes, "n"}}};
    for (const std::optional<Tensor>& input : inputs) {
      const std::string name = input ? fmt::format("in{}", graph.constants.size()) : "";
      graph.nodes[0].inputs.push_back(name);
      if (input) graph.constants.emplace(name, *input);
    }
    for (size_t k = 0; k < outputs; ++k)
      graph.outputs.push_back(
          {graph.nodes[0].outputs.emplace_back(fmt::format("out{}", k)), {}, {}, false});
    graph.format = format_of(op_type);
    if (graph.format == Format::kOnnx) return graph;
    const auto declare = [&](const std::string& name, ElementType type, const Shape& shape) {
      graph.declared[name] = {type, shape};
      if (type == ElementType::kInt8) graph.declared[name].quantization = {{1.0F / 64}, {0}};
    };
    for (const auto& [name, tensor] : graph.constants) declare(name, tensor.type(), tensor.shape());
    for (const Port& port : graph.outputs) declare(port.name, declared_type, {});
    return graph;
  }

  [[nodiscard]] Tensor run(size_t output = 0, const Readings& readings = {}) const {
    const Graph whole = graph();
    check_graph(whole);
    NamedTensors values = whole.constants;
    evaluate_node(whole.nodes[0], whole, values, {readings});
    return values.at(whole.outputs.at(output).name);
  }

  [[nodiscard]] Bound bound(const Precision& precision = {}) const {
    return bound_graph(graph(), {}, precision).at(0);
  }

  [[nodiscard]] Single with(const std::string& attribute, Attribute value) const {
    Single changed = *this;
    changed.attributes.insert_or_assign(attribute, std::move(value));
    return changed;
  }

  [[nodiscard]] Single with_input(size_t slot, const Tensor& value) const {
    Single changed = *this;
    changed.inputs.resize(std::max(inputs.size(), slot + 1));
    changed.inputs[slot] = value;
    return changed;
  }
};

}  // namespace opdiff::testing
