// Padding that is written out, in place of `auto_pad`, `ceil_mode` and TFLite's SAME.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "harness/fix/rewrites/window.h"
#include "reference_ops/ops/conv/geometry.h"
#include "reference_ops/ops/conv/tflite/image_window.h"

namespace opdiff {
namespace {

bool divisor_counts_padding(const Node& node) {
  return node.get<int64_t>("count_include_pad", 0) != 0;
}

void pads_as_attribute(GraphEditor& editor) {
  const SlidingWindow window(editor);
  Node node = editor.node();
  node.attributes = window.unpadded_attributes();
  OPDIFF_REQUIRE(window.rounds_up() || editor.node().attributes.contains("auto_pad"),
                 "it has no auto_pad or ceil_mode");
  node.attributes["pads"] = window.pads_with_overhang();
  // The divisor counts the padding and not the overhang. So the padding becomes data.
  if (divisor_counts_padding(node) && std::ranges::max(window.overhang()) > 0) {
    node.inputs[0] = editor.pad(node.inputs[0], window.on_all_axes(window.pads()), 0);
    node.attributes["pads"] = window.overhang();
    node.attributes["count_include_pad"] = int64_t{0};
  }
  editor.replace_with(std::move(node));
}

// An average over whole windows, times these factors, is one over the cells that the node counts.
// Empty if they would all be 1.
std::string divisor_corrections(GraphEditor& editor, const SlidingWindow& window) {
  const Node& node = editor.node();
  if (divisor_counts_padding(node) && std::ranges::max(window.overhang()) == 0) return "";
  if (std::ranges::max(window.pads_with_overhang()) == 0) return "";
  OPDIFF_REQUIRE(window.has_fixed_lengths(), "{}", kNeedsFixedLengths);
  const Tensor& x = editor.value(node.inputs[0]);
  OPDIFF_REQUIRE(x.type_info().is_float(), "its integers would be rounded twice");
  OPDIFF_REQUIRE(node.get<std::string>("fused_activation_function", "NONE") == "NONE",
                 "it has a fused activation");
  Shape shape;
  std::vector<double> factors{1};
  for (const pool::WindowAxis& axis : window.axes()) {
    shape.push_back(axis.windows);
    for (const double outer : std::exchange(factors, {})) {
      for (const pool::WindowSpan& span : axis.spans()) {
        const int64_t cells = divisor_counts_padding(node) ? span.padded : span.count;
        OPDIFF_REQUIRE(cells > 0, "a window holds only padding");
        factors.push_back(outer * static_cast<double>(axis.kernel) / static_cast<double>(cells));
      }
    }
  }
  if (!editor.is_onnx()) shape.push_back(1);
  return editor.constant(Tensor::from_reals(x.type(), shape, factors));
}

void pads_as_node(GraphEditor& editor) {
  const SlidingWindow window(editor);
  Node node = editor.node();
  OPDIFF_REQUIRE(window.pads_to_same() || std::ranges::max(window.pads_with_overhang()) > 0,
                 "it has no padding");
  OPDIFF_REQUIRE(!node.has_output(1), "its indices would count the padding");
  const bool is_maximum = is_one_of(node.op_type, {"MaxPool", "tfl.MAX_POOL_2D"});
  const bool is_average = is_one_of(node.op_type, {"AveragePool", "tfl.AVERAGE_POOL_2D"});
  const std::string factors = is_average ? divisor_corrections(editor, window) : "";
  node.inputs[0] = window.padded_input(is_maximum ? -HUGE_VAL : 0);
  const std::string result = editor.add_variant(node.inputs, window.unpadded_attributes());
  editor.give(node.outputs[0], factors.empty() ? result : editor.apply("Mul", {result, factors}));
}

// A ConvTranspose with plain `pads` and `output_padding`. Its pads are what it cuts off its result.
Node with_plain_pads(const GraphEditor& editor) {
  Node node = editor.node();
  const ConvGeometry geometry = ConvGeometry::transposed(node, editor.shape(node.inputs.at(0)),
                                                         editor.shape(node.inputs.at(1)));
  const int64_t count = std::ssize(geometry.axes);
  Ints pads(2 * count);
  Ints extra;
  for (int64_t k = 0; k < count; ++k) {
    OPDIFF_REQUIRE(
        !node.attributes.contains("output_shape") || editor.has_fixed_length(node.inputs[0], k + 2),
        "{}", kNeedsFixedLengths);
    const ConvAxis& axis = geometry.axes[k];
    const int64_t beyond =
        axis.pad_begin + axis.outputs - (axis.length - 1) * axis.stride - axis.span();
    pads[k] = axis.pad_begin;
    pads[count + k] = std::max<int64_t>(-beyond, 0);
    extra.push_back(std::max<int64_t>(beyond, 0));
  }
  for (const char* name : {"auto_pad", "output_shape", "output_padding"})
    node.attributes.erase(name);
  node.attributes["pads"] = pads;
  if (std::ranges::max(extra) > 0) node.attributes["output_padding"] = extra;
  return node;
}

void transposed_pads_as_attribute(GraphEditor& editor) {
  const Attributes& given = editor.node().attributes;
  OPDIFF_REQUIRE(given.contains("auto_pad") || given.contains("output_shape"),
                 "it has no auto_pad or output_shape");
  const Node node = with_plain_pads(editor);
  editor.give(node.outputs[0], editor.add_variant(node.inputs, node.attributes));
}

void transposed_pads_as_slice(GraphEditor& editor) {
  Node node = with_plain_pads(editor);
  Ints amounts = node.required<Ints>("pads");
  OPDIFF_REQUIRE(std::ranges::max(amounts) > 0, "it has no padding");
  node.attributes.erase("pads");
  amounts.insert(amounts.begin() + std::ssize(amounts) / 2, 2, 0);
  amounts.insert(amounts.begin(), 2, 0);
  editor.give(node.outputs[0],
              editor.crop(editor.add_variant(node.inputs, node.attributes), amounts));
}

void tflite_transposed_pads_as_slice(GraphEditor& editor) {
  Node node = editor.node();
  OPDIFF_REQUIRE(tfl::has_same_padding(node), "its padding is VALID");
  OPDIFF_REQUIRE(editor.graph().constants.contains(node.inputs.at(0)),
                 "its output_shape is computed");
  Shape shape = editor.shape(node.outputs.at(0));
  const Shape weights = editor.shape(node.inputs.at(1));
  const tfl::ImageWindow window = tfl::image_window(node, shape, weights.at(1), weights.at(2));
  Ints amounts(8);
  for (size_t k = 0; k < window.size(); ++k) {
    amounts[1 + k] = window.at(k).pad_begin;
    amounts[5 + k] = window.at(k).pad_end;
    shape[1 + k] += amounts[1 + k] + amounts[5 + k];
  }
  node.inputs[0] = editor.list(shape);
  node.attributes["padding"] = kValidPadding;
  editor.give(node.outputs[0],
              editor.crop(editor.add_variant(node.inputs, node.attributes), amounts));
}

}  // namespace

Rewrites padding_rewrites() {
  const Strings causes{"pad", "ceil_mode", "overhang", "output_shape"};
  return {{"explicit pads",
           {"Conv", "ConvInteger", "QLinearConv", "MaxPool", "AveragePool", "LpPool"},
           2,
           pads_as_attribute,
           false,
           causes},
          {"explicit pads", {"ConvTranspose"}, 2, transposed_pads_as_attribute, false, causes},
          {"the padding as a Pad",
           {"Conv", "MaxPool", "AveragePool", "LpPool", "tfl.CONV_2D", "tfl.DEPTHWISE_CONV_2D",
            "tfl.MAX_POOL_2D", "tfl.AVERAGE_POOL_2D"},
           6,
           pads_as_node,
           true,
           causes},
          {"the padding as a Slice", {"ConvTranspose"}, 6, transposed_pads_as_slice, false, causes},
          {"the padding as a Slice",
           {"tfl.TRANSPOSE_CONV"},
           6,
           tflite_transposed_pads_as_slice,
           false,
           causes}};
}

}  // namespace opdiff
