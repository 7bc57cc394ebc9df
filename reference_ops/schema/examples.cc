#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

std::vector<ExampleList>& example_lists() {
  static std::vector<ExampleList> lists;
  return lists;
}

Graph example_graph(const Single& single) {
  Graph graph = single.graph();
  // These examples of TFLite's control flow give back values of the types of their last inputs.
  if (graph.format == Format::kTflite && node_kind(graph.nodes[0]) == OperatorKind::kControl) {
    const size_t first = graph.nodes[0].inputs.size() - graph.outputs.size();
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      graph.declared.at(graph.outputs[k].name).type =
          graph.declaration(graph.nodes[0].inputs.at(first + k)).type;
    }
  }
  return graph;
}

}  // namespace

Tensor ExampleData::operator()(const Shape& shape, ElementType type) {
  Reals values(element_count(shape));
  for (double& value : values) {
    value = (0.25 + std::ldexp(random_(), -32)) * (type == ElementType::kInt8 ? 40 : 1);
    if (random_() % 2 == 0) value = -value;
  }
  return Tensor::from_reals(type, shape, values);
}

Tensor ExampleData::positive(const Shape& shape, ElementType type) {
  Reals values = (*this)(shape, type).reals();
  for (double& value : values) value = std::abs(value);
  return Tensor::from_reals(type, shape, values);
}

bool register_examples(ExampleList list) {
  example_lists().push_back(list);
  return true;
}

std::map<std::string, std::vector<Graph>, std::less<>> all_examples(unsigned seed) {
  std::map<std::string, std::vector<Graph>, std::less<>> all;
  // Each list starts from the seed, so its tensors do not depend on the order of linking.
  for (const ExampleList list : example_lists()) {
    ExampleData data(seed);
    for (const Single& single : list(data)) all[single.op_type].push_back(example_graph(single));
  }
  for (const Operator& op : all_operators()) {
    const bool is_plain = op.kind == OperatorKind::kElementwise || op.kind == OperatorKind::kSelect;
    if (!is_plain || all.contains(op.op_type)) continue;
    ExampleData data(seed);
    Single single{std::string(op.op_type), {data({2, 3})}, {}, kNewestOpset};
    if (op.inputs.size() == 2) single.inputs.emplace_back(data({4, 1, 3}));
    all[single.op_type].push_back(single.graph());
  }
  return all;
}

}  // namespace opdiff::testing
