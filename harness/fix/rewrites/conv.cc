// A grouped or dilated convolution as plain ones.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "harness/fix/rewrites/window.h"

namespace opdiff {
namespace {

constexpr int64_t kMostConvParts = 1024;

void one_conv_for_each_group(GraphEditor& editor) {
  const Node& node = editor.node();
  const int64_t channel_axis = editor.is_onnx() ? 1 : 3;
  const int64_t groups = editor.is_onnx()
                             ? attribute_of<int64_t>(node, "group")
                             : editor.shape(node.inputs.at(0)).at(3) /
                                   std::max<int64_t>(editor.shape(node.inputs.at(1)).at(3), 1);
  OPDIFF_REQUIRE(groups > 1, "it has one group");
  OPDIFF_REQUIRE(groups <= kMostConvParts, "it has {} groups, and the limit is {}", groups,
                 kMostConvParts);
  OPDIFF_REQUIRE(editor.value(node.inputs[0]).type_info().is_float() ==
                     editor.value(node.inputs[1]).type_info().is_float(),
                 "it is hybrid, and each part would quantise its input in another way");
  std::vector<Strings> operands(groups);
  for (size_t slot = 0; node.has_input(slot); ++slot) {
    const Strings parts =
        editor.equal_parts(node.inputs[slot], slot == 0 ? channel_axis : 0, groups);
    for (int64_t group = 0; group < groups; ++group) operands[group].push_back(parts[group]);
  }
  Attributes attributes = node.attributes;
  attributes.erase("group");
  Strings results;
  for (Strings& inputs : operands) {
    inputs.resize(node.inputs.size());
    results.push_back(editor.add_variant(std::move(inputs), attributes));
  }
  editor.give(node.outputs[0], editor.concat(results, channel_axis));
}

// Each tap on the dilated axes is a convolution of its own, over an input that is shifted to it.
void one_conv_for_each_tap(GraphEditor& editor) {
  const Node& node = editor.node();
  const SlidingWindow window(editor);
  const pool::WindowAxes& axes = window.axes();
  Shape taps;
  for (const pool::WindowAxis& axis : axes) taps.push_back(axis.dilation > 1 ? axis.kernel : 1);
  OPDIFF_REQUIRE(node.get("dilations", Ints(axes.size(), 1)) != Ints(axes.size(), 1),
                 "it is not dilated");
  OPDIFF_REQUIRE(element_count(taps) <= kMostConvParts, "it has {} taps, and the limit is {}",
                 element_count(taps), kMostConvParts);
  Attributes attributes = window.unpadded_attributes();
  attributes.erase("dilations");
  attributes.erase("kernel_shape");
  const std::string x = window.padded_input(0);
  std::string sum;
  Ints tap(axes.size());
  do {
    Ints other_taps(2 * axes.size());
    Ints shifts = other_taps;
    for (size_t k = 0; k < other_taps.size(); ++k) {
      const size_t axis = k % axes.size();
      other_taps[k] = k == axis ? tap[axis] : taps[axis] - 1 - tap[axis];
      shifts[k] = other_taps[k] * axes[axis].dilation;
    }
    Strings inputs{editor.crop(x, window.on_all_axes(shifts)),
                   editor.crop(node.inputs[1], window.on_all_axes(other_taps))};
    // Some backends take only constant weights. The unused Slice is dropped.
    if (editor.is_constant(node.inputs[1])) inputs[1] = editor.constant(editor.value(inputs[1]));
    if (sum.empty() && node.has_input(2)) inputs.push_back(node.inputs[2]);
    const std::string term = editor.add_variant(std::move(inputs), attributes);
    sum = sum.empty() ? term : editor.apply("Add", {sum, term});
  } while (advance(tap, taps));
  editor.give(node.outputs[0], sum);
}

// The weights with `dilation − 1` elements of `zero` between neighbours on one axis.
Tensor spread_weights(const Tensor& weights, int64_t axis, int64_t dilation, int64_t zero) {
  const AroundAxis around(weights.shape(), axis);
  Shape shape = weights.shape();
  shape[axis] = (around.length - 1) * dilation + 1;
  Tensor spread = Tensor::from_reals(
      weights.type(), shape, std::vector<double>(element_count(shape), static_cast<double>(zero)));
  for (int64_t i = 0; i < weights.size(); ++i) {
    const int64_t row = i / around.inner;
    const int64_t place = row / around.length * shape[axis] + row % around.length * dilation;
    spread.set_bits(place * around.inner + i % around.inner, weights.bits_at(i));
  }
  return spread;
}

void dilation_as_zero_weights(GraphEditor& editor) {
  Node node = editor.node();
  const Ints dilations = editor.is_onnx() ? node.get<Ints>("dilations", {1})
                                          : Ints{attribute_of<int64_t>(node, "dilation_h_factor"),
                                                 attribute_of<int64_t>(node, "dilation_w_factor")};
  OPDIFF_REQUIRE(!dilations.empty() && std::ranges::max(dilations) > 1, "it is not dilated");
  Tensor weights = editor.fixed(node.inputs.at(1));
  Quantization quantization =
      editor.is_onnx() ? Quantization{} : editor.graph().declaration(node.inputs[1]).quantization;
  const bool has_zero_point = weights.type_info().is_integer() && !quantization.zero_points.empty();
  for (int64_t k = 0; k < std::ssize(dilations); ++k)
    weights = spread_weights(weights, k + (editor.is_onnx() ? 2 : 1), dilations[k],
                             has_zero_point ? quantization.zero_points[0] : 0);
  node.inputs[1] = editor.constant(weights, std::move(quantization));
  for (const char* name : {"dilations", "kernel_shape", "dilation_h_factor", "dilation_w_factor"})
    node.attributes.erase(name);
  editor.give(node.outputs[0], editor.add_variant(node.inputs, node.attributes));
}

}  // namespace

Rewrites conv_rewrites() {
  return {{"one convolution for each group",
           {"Conv", "ConvTranspose", "tfl.CONV_2D"},
           25,
           one_conv_for_each_group,
           false,
           {"group"}},
          {"one convolution for each dilated tap",
           {"Conv"},
           30,
           one_conv_for_each_tap,
           true,
           {"dilation"}},
          {"the dilation as zeros in the weights",
           {"Conv", "ConvTranspose", "tfl.CONV_2D", "tfl.DEPTHWISE_CONV_2D"},
           35,
           dilation_as_zero_weights,
           true,
           {"dilation"}}};
}

}  // namespace opdiff
