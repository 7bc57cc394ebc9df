#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/ops/resize/axis_maps.h"
#include "reference_ops/ops/resize/parameters.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

std::vector<AxisMap> maps_of(const GraphEditor& editor, const Node& node) {
  for (size_t slot = 1; slot < node.inputs.size(); ++slot) {
    if (node.has_input(slot)) std::ignore = editor.fixed(node.inputs[slot]);
  }
  const Invocation call = editor.invocation(node);
  OPDIFF_REQUIRE(!editor.is_onnx() || !ResizeParameters(call).crops(), "it crops");
  OPDIFF_REQUIRE(editor.value(node.outputs.at(0)).size() > 0, "its result is empty");
  return editor.is_onnx() ? opdiff::axis_maps(call) : tfl::axis_maps(call);
}

bool is_nearest_resize(const GraphEditor& editor) {
  return editor.is_onnx() ? editor.node().get<std::string>("mode", "nearest") == "nearest"
                          : editor.node().op_type == "tfl.RESIZE_NEAREST_NEIGHBOR";
}

void plain_coordinates(GraphEditor& editor) {
  OPDIFF_REQUIRE(is_nearest_resize(editor), "it interpolates");
  Node node = editor.node();
  if (editor.is_onnx()) {
    OPDIFF_REQUIRE(editor.graph().opset >= 11, "it has no such attribute before opset 11");
    node.attributes["coordinate_transformation_mode"] = std::string("asymmetric");
    node.attributes["nearest_mode"] = std::string("floor");
  } else {
    node.attributes.clear();
  }
  OPDIFF_REQUIRE(maps_of(editor, node) == maps_of(editor, editor.node()),
                 "it would read other pixels");
  editor.replace_with(std::move(node));
}

void resize_as_gather(GraphEditor& editor) {
  OPDIFF_REQUIRE(is_nearest_resize(editor), "it interpolates");
  std::string x = editor.node().inputs[0];
  for (const AxisMap& map : maps_of(editor, editor.node()))
    x = editor.gather(x, map.axis, map.picks);
  editor.give(editor.node().outputs[0], x);
}

std::string times_matrix(GraphEditor& editor, const std::string& x, const AxisMap& map) {
  const Tensor weights =
      Tensor::from_reals(editor.value(x).type(), map.weights.shape(), map.weights.reals());
  const int64_t last = editor.value(x).rank() - 1;
  if (editor.is_onnx() && map.axis == last - 1)
    return editor.add("MatMul", {editor.constant(weights), x});
  Ints swap = iota(last + 1);
  std::swap(swap[map.axis], swap[last]);
  const auto swapped = [&](const std::string& value) {
    return map.axis == last ? value : editor.transpose(value, swap);
  };
  return swapped(
      editor.is_onnx()
          ? editor.add("MatMul", {swapped(x), editor.constant(transpose(weights, {1, 0}))})
          : editor.add("FULLY_CONNECTED", {swapped(x), editor.constant(weights), ""},
                       {{"keep_num_dims", int64_t{1}}}));
}

void resize_as_matmul(GraphEditor& editor) {
  std::string x = editor.node().inputs[0];
  OPDIFF_REQUIRE(!is_nearest_resize(editor), "it only picks pixels");
  OPDIFF_REQUIRE(editor.value(x).type() == ElementType::kFloat32 ||
                     editor.value(x).type() == ElementType::kFloat16,
                 "its data is {}", name_of(editor.value(x).type()));
  for (const AxisMap& map : maps_of(editor, editor.node())) x = times_matrix(editor, x, map);
  editor.give(editor.node().outputs[0], x);
}

}  // namespace

Rewrites resize_rewrites() {
  return {{"nearest Resize without half_pixel_centers",
           {"Resize", "tfl.RESIZE_NEAREST_NEIGHBOR"},
           1,
           plain_coordinates},
          {"Resize as Gather",
           {"Resize", "Upsample", "tfl.RESIZE_NEAREST_NEIGHBOR"},
           10,
           resize_as_gather},
          {"Resize as MatMul",
           {"Resize", "Upsample", "tfl.RESIZE_BILINEAR"},
           30,
           resize_as_matmul,
           true}};
}

}  // namespace opdiff
