#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/builtins/layers.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

Shape matrices_shape(const TfliteBuilder& builder, const std::string& x) {
  require_numbers(builder, x);
  Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(shape));
  return shape;
}

Key asymmetric_inputs_key() {
  using namespace key_parts;
  return with(&Key::needs, "weights", flag("asymmetric_quantize_inputs", kAttribute));
}

std::string add_fully_connected(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = matrices_shape(builder, x);
  LayerParameters layer(builder, stage, x,
                        {.shape = {stage.integer("n"), shape.back()}, .may_be_fed = false});
  if (shape.size() > 2) layer.options.emplace("keep_num_dims", int64_t{1});
  return builder.add("FULLY_CONNECTED", {x, layer.weights, layer.bias}, builder.ranging(-3, 3),
                     layer.options);
}

std::string add_batch_matmul(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const Shape in = matrices_shape(builder, x);
  const int64_t depth = in.end()[stage.has("adj_x") ? -2 : -1];
  const int64_t n = stage.integer("n");
  Shape shape = stage.ints("stack");
  append(shape, stage.has("adj_y") ? Shape{n, depth} : Shape{depth, n});
  const double range = fan_in_scale(depth);
  const Tensor reals = builder.reals("M", shape, range, stage.has("computed"));
  const bool is_hybrid = stage.has("weights") && !builder.is_quantized();
  OPDIFF_REQUIRE(is_hybrid || !stage.has("per_channel"),
                 "per_channel needs float32 data and weights=int8");
  OPDIFF_REQUIRE(!stage.has("weights") || !stage.has("computed"), "computed takes no weights=");
  const Declaration declared =
      stage.has("computed") ? builder.ranging(-range, range)
                            : builder.for_weights(stage.has("weights") ? kInt8 : builder.type(),
                                                  range, stage.has("per_channel") ? n : 1);
  const std::string y = stage.has("computed") ? builder.fed("M", reals, declared)
                                              : builder.stored("M", reals, declared);
  if (stage.has("per_channel"))
    builder.declaration(y).quantization.axis = std::ssize(shape) - (stage.has("adj_y") ? 2 : 1);
  return builder.add("BATCH_MATMUL", {x, y}, builder.ranging(-3, 3), attributes_of(stage));
}

void read_batch_matmul(const NodeWithValues& source, Stage& stage) {
  const Tensor& y = source.input(1);
  stage.set("n", y.shape().end()[source.node.get<int64_t>("adj_y", 0) != 0 ? -2 : -1]);
  if (y.rank() > 2) stage.set("stack", Shape(y.shape().begin(), y.shape().end() - 2));
  if (y.type() != source.input(0).type()) stage.set("weights", name_of(y.type()));
}

void draw_batch_matmul(Draw& draw, ElementType type, Stage& stage) {
  const Shape shape = draw.shape(draw.pick({2, 3, 3, 4, 4, 5}), 600);
  stage.set("shape", shape);
  stage.set("n", std::min<int64_t>(draw.length(), 35));
  Ints stack(draw.pick({0, 1, 1, 2, 2, 3}));
  for (int64_t k = 1; k <= std::ssize(stack); ++k) {
    const int64_t own = k + 2 <= std::ssize(shape) ? shape.end()[-k - 2] : 1;
    stack.end()[-k] = draw.percent(30) ? 1 : own > 1 ? own : draw.between(1, 3);
  }
  if (!stack.empty()) stage.set("stack", stack);
  stage.set_flag("adj_x", draw.feature());
  stage.set_flag("adj_y", draw.feature());
  if (type == kInt8 || !draw.percent(35)) {
    stage.set_flag("computed", draw.percent(50));
    return;
  }
  stage.set("weights", "int8");
  stage.set_flag("per_channel", type == kFloat32 && draw.percent(40));
  stage.set_flag("asymmetric_quantize_inputs", type == kFloat32 && draw.percent(50));
}

void draw_fully_connected(Draw& draw, ElementType type, Stage& stage) {
  stage.set("shape", draw.shape(draw.pick({2, 2, 2, 3, 4}), 1200));
  stage.set("n", std::min<int64_t>(draw.length(), 67));
  draw_layer_parameters(draw, type, stage);
  const bool is_hybrid = type == kFloat32 && stage.text("weights").starts_with("int");
  stage.set_flag("asymmetric_quantize_inputs", is_hybrid && draw.percent(50));
}

void read_fully_connected(const NodeWithValues& source, Stage& stage) {
  stage.set("n", source.input(1).shape().at(0));
  read_layer_parameters(source.input(0), source.input(1),
                        source.node.has_input(2) ? &source.input(2) : nullptr, stage);
}

StageKind fully_connected_stage() {
  using namespace key_parts;
  Keys keys{size("n")};
  append(keys, layer_parameter_keys({"int8", "float16", "int4"}));
  append(keys, {asymmetric_inputs_key(), fused_activation_key()});
  StageKind kind =
      builtin_stage("tfl.FULLY_CONNECTED", "", keys, add_fully_connected, draw_fully_connected);
  kind.read_node = read_fully_connected;
  return kind;
}

}  // namespace

OperatorCases tflite_product_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .families = {builtin_family("matmul", {"tfl.fully_connected"})},
      .stages = {
          fully_connected_stage(),
          {.name = "tfl.batch_matmul",
           .family = "matmul",
           .op_type = "tfl.BATCH_MATMUL",
           .keys = on_tensor({size("n"),
                              labelled("a stack of second matrices", {"stack", kInts, kOperand}),
                              flag("adj_x", kAttribute), flag("adj_y", kAttribute),
                              flag("computed", kForm, "a second input that is not constant"),
                              weights_key({"int8"}),
                              with(&Key::needs, "weights",
                                   flag("per_channel", kOperand, "a scale for each channel")),
                              asymmetric_inputs_key()}),
           .build = add_batch_matmul,
           .draw = draw_batch_matmul,
           .read_node = read_batch_matmul,
           .follow_length = follow_stack_length}}};
  add_ignored(cases.faults, {"tfl.BATCH_MATMUL"}, {"adj_x", "adj_y"});
  return cases;
}

}  // namespace opdiff
