// Activations, norms and Gemm as the primitives that define them.

#include <numbers>

#include "harness/fix/rewrites/rewrite.h"

namespace opdiff {
namespace {

void gelu_as_primitives(GraphEditor& editor) {
  const Node& node = editor.node();
  const std::string& x = node.inputs.at(0);
  OPDIFF_REQUIRE(editor.value(x).type_info().is_float(), "its integers would be rounded again");
  const auto times = [&](const std::string& a, double factor) {
    return editor.apply("Mul", {a, editor.number(factor, x)});
  };
  const bool by_tanh =
      editor.is_onnx() ? choice(node, "approximate") != 0 : flag_of(node, "approximate");
  std::string gate;
  if (by_tanh) {
    const std::string cube = editor.apply("Mul", {editor.apply("Mul", {x, x}), x});
    const std::string cubic = editor.apply("Add", {x, times(cube, 0.044715)});
    gate = editor.apply("Tanh", {times(cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)});
  } else {
    gate = editor.apply("Erf", {times(x, 1 / std::numbers::sqrt2)});
  }
  gate = times(editor.apply("Add", {gate, editor.number(1, x)}), 0.5);
  editor.give(node.outputs[0], editor.apply("Mul", {x, gate}));
}

// max(x, 0) + log(1 + exp(−|x|)), whose exponential cannot overflow.
void softplus_as_primitives(GraphEditor& editor) {
  const std::string& x = editor.node().inputs.at(0);
  const std::string small = editor.add("Exp", {editor.add("Neg", {editor.add("Abs", {x})})});
  const std::string rest = editor.add("Log", {editor.add("Add", {small, editor.number(1, x)})});
  editor.give(editor.node().outputs[0], editor.add("Add", {editor.add("Relu", {x}), rest}));
}

Ints axes_from(int64_t first, int64_t rank) {
  Ints axes = iota(rank);
  axes.erase(axes.begin(), axes.begin() + resolve_axis(first, rank, "axis"));
  return axes;
}

std::string reduced(GraphEditor& editor, std::string_view op, const std::string& x,
                    const Ints& axes) {
  return editor.graph().opset >= (op == "ReduceSum" ? 13 : 18)
             ? editor.add(op, {x, editor.list(axes)})
             : editor.add(op, {x}, {{"axes", axes}});
}

void softmax_as_primitives(GraphEditor& editor) {
  const Node& node = editor.node();
  const std::string& x = node.inputs.at(0);
  // Before opset 13, it goes over the axes that follow `axis` too.
  const Ints axes = editor.graph().opset >= 13
                        ? Ints{node.get<int64_t>("axis", -1)}
                        : axes_from(node.get<int64_t>("axis", 1), editor.value(x).rank());
  const std::string powers =
      editor.add("Exp", {editor.add("Sub", {x, reduced(editor, "ReduceMax", x, axes)})});
  editor.give(node.outputs[0],
              editor.add("Div", {powers, reduced(editor, "ReduceSum", powers, axes)}));
}

void batch_norm_as_primitives(GraphEditor& editor) {
  const Node& node = editor.node();
  OPDIFF_REQUIRE(node.outputs.size() == 1 && node.get<int64_t>("training_mode", 0) == 0 &&
                     node.get<int64_t>("spatial", 1) == 1,
                 "it is in training mode, or not spatial");
  const std::string& x = node.inputs.at(0);
  const auto along_channels = [&](size_t slot) {
    return editor.along_channels(node.inputs.at(slot), x);
  };
  const std::string epsilon = editor.number(attribute_of<float>(node, "epsilon"), x);
  const std::string deviation =
      editor.add("Sqrt", {editor.add("Add", {along_channels(4), epsilon})});
  const std::string factor = editor.add("Div", {along_channels(1), deviation});
  const std::string scaled = editor.add("Mul", {editor.add("Sub", {x, along_channels(3)}), factor});
  editor.give(node.outputs[0], editor.add("Add", {scaled, along_channels(2)}));
}

void gemm_as_matmul(GraphEditor& editor) {
  const Node& node = editor.node();
  OPDIFF_REQUIRE(editor.value(node.inputs.at(0)).type_info().is_float(), "its data are integers");
  const auto operand = [&](size_t slot, const char* flag) {
    const std::string& given = node.inputs.at(slot);
    if (!flag_of(node, flag)) return given;
    // An optimiser would fold a Transpose back into the flag. The unused one is dropped.
    const std::string swapped = editor.transpose(given, {1, 0});
    return editor.is_constant(given) ? editor.constant(editor.value(swapped)) : swapped;
  };
  const auto scaled = [&](const std::string& x, const char* factor) {
    const auto value = attribute_of<float>(node, factor);
    return value == 1 ? x : editor.add("Mul", {x, editor.number(value, x)});
  };
  std::string y =
      scaled(editor.add("MatMul", {operand(0, "transA"), operand(1, "transB")}), "alpha");
  if (node.has_input(2) && attribute_of<float>(node, "beta") != 0)
    y = editor.add("Add", {y, scaled(node.inputs[2], "beta")});
  editor.give(node.outputs[0], y);
}

void norm_as_primitives(GraphEditor& editor) {
  const Node& node = editor.node();
  const auto cast = [&](const std::string& name, ElementType type) {
    return editor.value(name).type() == type
               ? name
               : editor.add("Cast", {name}, {{"to", static_cast<int64_t>(type)}});
  };
  const Tensor& data = editor.value(node.inputs.at(0));
  const Ints axes = axes_from(attribute_of<int64_t>(node, "axis"), data.rank());
  const auto mean_of = [&](const std::string& name) {
    return reduced(editor, "ReduceMean", name, axes);
  };
  const ElementType stash_type = type_numbered(attribute_of<int64_t>(node, "stash_type"));
  const ElementType working_type =
      data.type() == ElementType::kFloat64 ? ElementType::kFloat64 : ElementType::kFloat32;
  std::string x = cast(node.inputs[0], working_type);
  if (node.op_type == "LayerNormalization") {
    const std::string mean = mean_of(x);
    x = editor.add("Sub", {x, mean});
    if (node.has_output(1)) editor.give(node.outputs[1], cast(mean, stash_type));
  }
  const std::string variance = mean_of(editor.add("Mul", {x, x}));
  const std::string epsilon = editor.number(attribute_of<float>(node, "epsilon"), x);
  const std::string deviation = editor.add("Sqrt", {editor.add("Add", {variance, epsilon})});
  if (node.has_output(2))
    editor.give(node.outputs[2], cast(editor.add("Reciprocal", {deviation}), stash_type));
  std::string y = editor.add("Div", {x, deviation});
  y = editor.add("Mul", {y, cast(node.inputs.at(1), working_type)});
  if (node.has_input(2)) y = editor.add("Add", {y, cast(node.inputs[2], working_type)});
  editor.give(node.outputs[0], cast(y, editor.value(node.inputs[1]).type()));
}

}  // namespace

Rewrites expanding_rewrites() {
  return {{"GELU as primitives", {"Gelu", "tfl.GELU"}, 10, gelu_as_primitives, true},
          {"Softplus as primitives", {"Softplus"}, 10, softplus_as_primitives, true},
          {"Softmax as primitives", {"Softmax"}, 10, softmax_as_primitives, true},
          {"Gemm as MatMul", {"Gemm"}, 13, gemm_as_matmul, true, {"trans", "alpha"}},
          {"the norm as primitives", {"BatchNormalization"}, 12, batch_norm_as_primitives, true},
          {"the norm as primitives",
           {"LayerNormalization", "RMSNormalization"},
           12,
           norm_as_primitives,
           true}};
}

}  // namespace opdiff
