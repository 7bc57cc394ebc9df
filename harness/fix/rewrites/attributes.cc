#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Those that the node's operator has at this opset.
Attributes default_attributes(const GraphEditor& editor) {
  using namespace std::string_literals;
  const Node& node = editor.node();
  constexpr int64_t kOff = 0;
  Attributes defaults{{"direction", "forward"s},
                      {"layout", kOff},
                      {"input_forget", kOff},
                      {"linear_before_reset", kOff},
                      {"mode", "nearest"s},
                      {"coordinate_transformation_mode", "half_pixel"s},
                      {"nearest_mode", "round_prefer_floor"s},
                      {"cubic_coeff_a", -0.75F},
                      {"exclude_outside", kOff},
                      {"extrapolation_value", 0.0F},
                      {"antialias", kOff},
                      {"keep_aspect_ratio_policy", "stretch"s},
                      {"perm", reversed_axes(editor.value(node.inputs.at(0)).rank())}};
  if (const std::optional<Cell> cell = cell_of(node.op_type)) {
    Strings activations = default_activations(*cell);
    if (node.get<std::string>("direction", "") == "bidirectional")
      append(activations, default_activations(*cell));
    defaults.emplace("activations", activations);
  }
  const int opset = editor.graph().opset;
  const std::vector<AttributeRule>& rules = operator_for(node, opset).attributes;
  std::erase_if(defaults, [&](const auto& entry) {
    return std::ranges::none_of(rules, [&](const AttributeRule& rule) {
      return rule.name == entry.first && rule.since <= opset && opset <= rule.until;
    });
  });
  return defaults;
}

void remove_defaults(GraphEditor& editor) {
  Node node = editor.node();
  const Attributes defaults = default_attributes(editor);
  std::erase_if(node.attributes, [&](const auto& entry) { return contains(defaults, entry); });
  editor.replace_with(std::move(node));
}

void write_out_defaults(GraphEditor& editor) {
  Node node = editor.node();
  node.attributes.merge(default_attributes(editor));
  editor.replace_with(std::move(node));
}

}  // namespace

Rewrites attribute_rewrites() {
  const Strings ops{"LSTM", "GRU", "RNN", "Resize", "Transpose"};
  return {{"default attributes removed", ops, 1, remove_defaults},
          {"default attributes written out", ops, 2, write_out_defaults}};
}

}  // namespace opdiff
