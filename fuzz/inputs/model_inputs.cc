#include "fuzz/inputs/model_inputs.h"

#include "fuzz/inputs/made_up_values.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff {
namespace {

constexpr int64_t kDefaultLength = 16;
constexpr int64_t kDefaultImageSide = 64;  // survives five halvings

int64_t default_length(const Port& port, size_t axis) {
  const size_t rank = port.dimensions->size();
  const std::string symbol = lower_case((*port.dimensions)[axis].symbol);
  const auto says = [&](std::string_view word) { return symbol.find(word) != std::string::npos; };
  if (says("batch") || symbol == "n") return 1;
  if (says("chan")) return 3;
  if (axis == 0 && !says("seq") && !says("time") && !says("step") && !says("len") && symbol != "t")
    return 1;
  return rank >= 4 ? kDefaultImageSide : kDefaultLength;
}

void note_lengths(const Port& port, const Shape& shape, ShapeChoices& lengths) {
  for (size_t axis = 0; port.dimensions && axis < std::min(shape.size(), port.dimensions->size());
       ++axis) {
    const std::string& symbol = (*port.dimensions)[axis].symbol;
    if (!symbol.empty()) lengths.emplace(symbol, Shape{shape[axis]});
  }
}

Shape shape_for(const Port& port, ShapeChoices& shapes) {
  if (shapes.contains(port.name)) return shapes.at(port.name);
  OPDIFF_REQUIRE(port.dimensions, "input '{}' has no declared rank; give it a shape with --shape",
                 port.title());
  Shape shape;
  for (const Dimension& dimension : *port.dimensions) {
    const auto chosen = shapes.find(dimension.symbol);
    shape.push_back(dimension.length         ? *dimension.length
                    : chosen != shapes.end() ? chosen->second.at(0)
                                             : default_length(port, shape.size()));
  }
  note_lengths(port, shape, shapes);
  return shape;
}

ShapeChoices checked_choices(const Graph& graph, const ShapeChoices& shapes) {
  Strings symbols;
  Strings known;
  ShapeChoices checked;
  for (const Port& port : required_inputs(graph)) {
    known.push_back(port.title() + " " + port.describe());
    for (const Dimension& dimension : port.dimensions.value_or(std::vector<Dimension>{}))
      symbols.push_back(dimension.symbol);
  }
  for (const auto& choice : shapes) {
    const auto port = std::ranges::find_if(graph.inputs, [&](const Port& each) {
      return each.name == choice.first || each.alias == choice.first;
    });
    OPDIFF_REQUIRE(port != graph.inputs.end() ||
                       (contains(symbols, choice.first) && choice.second.size() == 1),
                   "--shape {} names no input, and no single symbolic length, of: {}", choice.first,
                   join(known, ", "));
    checked.emplace(port != graph.inputs.end() ? port->name : choice.first, choice.second);
  }
  return checked;
}

}  // namespace

ModelInputs complete_inputs(const Graph& graph, NamedTensors given, const ShapeChoices& shapes) {
  ShapeChoices known = checked_choices(graph, shapes);
  for (const Port& port : graph.inputs) {
    if (given.contains(port.name)) note_lengths(port, given.at(port.name).shape(), known);
    if (known.contains(port.name)) note_lengths(port, known.at(port.name), known);
  }
  ModelInputs inputs{std::move(given), {}};
  const ValueUses uses(graph);
  for (const Port& port : required_inputs(graph)) {
    if (inputs.tensors.contains(port.name)) continue;
    const Tensor tensor = within("input " + port.title(), [&] {
      OPDIFF_REQUIRE(port.has_type && !graph.opaque.contains(port.name),
                     "it is not a tensor of numbers, so opdiff cannot feed it");
      return values_for_use(port.name, port.type, shape_for(port, known), uses.of(port.name));
    });
    inputs.generated.push_back(port.title() + " " + tensor.describe());
    inputs.tensors.emplace(port.name, tensor);
  }
  for (const Port& port : graph.inputs) {
    const auto tensor = inputs.tensors.find(port.name);
    OPDIFF_REQUIRE(tensor == inputs.tensors.end() || port.accepts(tensor->second),
                   "input '{}' must be {}, but is {}", port.title(), port.describe(),
                   tensor->second.describe());
  }
  return inputs;
}

}  // namespace opdiff
