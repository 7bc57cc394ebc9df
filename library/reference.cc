#include "library/bridge/bridge.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// A graph of one node, whose inputs are constants.
class SingleNode {
 public:
  explicit SingleNode(const Operation& operation) : node_{operation.type, {}, {}} {
    const bool is_tflite = format_of(operation.type) == Format::kTflite;
    graph_.format = is_tflite ? Format::kTflite : Format::kOnnx;
    graph_.opset = is_tflite ? kOpsetOfTflite : operation.opset;
    check_graph(graph_);
    for (const auto& [name, value] : operation.attributes) {
      node_.attributes.emplace(name,
                               std::visit([](const auto& each) { return Attribute(each); }, value));
    }
    for (const std::optional<Array>& input : operation.inputs) {
      const std::string name = input ? declare("input", node_.inputs.size(), *input) : "";
      if (input) graph_.constants.emplace(name, within(name, [&] { return tensor_of(*input); }));
      node_.inputs.push_back(name);
    }
    for (const Array& output : operation.outputs)
      node_.outputs.push_back(declare("output", node_.outputs.size(), output));
    if (node_.outputs.empty())
      node_.outputs.push_back(
          declare("output", 0, operation.input(0) ? *operation.input(0) : Array{}));
    Strings intermediates;
    for (const Array& each : operation.intermediates)
      intermediates.push_back(declare("intermediate", intermediates.size(), each));
    if (!intermediates.empty()) node_.attributes["intermediates"] = intermediates;
  }

  [[nodiscard]] std::vector<Array> evaluate(std::optional<Profile> profile) const {
    std::vector<Array> results;
    for (const Tensor& result : results_of(node_, graph_, graph_.constants, {{}, false, profile})) {
      results.push_back(array_of(result, graph_, fmt::format("output {}", results.size())));
    }
    return results;
  }

 private:
  std::string declare(std::string_view role, size_t position, const Array& array) {
    std::string name = fmt::format("{} {}", role, position);
    OPDIFF_REQUIRE(array.scales.size() == array.zero_points.size(),
                   "{} has {} scales, but {} zero points", name, array.scales.size(),
                   array.zero_points.size());
    if (graph_.format == Format::kTflite)
      graph_.declared[name] = {type_numbered(static_cast<int>(array.type)),
                               array.shape,
                               {array.scales, array.zero_points}};
    return name;
  }

  Node node_;
  Graph graph_;
};

}  // namespace

std::vector<Array> reference(const Operation& operation, const std::string& profile) {
  return at_the_boundary([&] {
    return within(operation.type,
                  [&] { return SingleNode(operation).evaluate(chosen_profile(profile)); });
  });
}

}  // namespace opdiff
