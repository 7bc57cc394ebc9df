#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/builtins/layers.h"
#include "fuzz/ops/neighbours.h"

namespace opdiff {
namespace {

using enum ElementType;

std::string add_svdf(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers(builder, x);
  builder.require_arithmetic();
  const Shape in = builder.shape(x);
  const bool is_integer = builder.is_quantized();
  OPDIFF_REQUIRE(in.size() == 2, "its input must have rank 2, but has shape {}", to_text(in));
  OPDIFF_REQUIRE(!is_integer || (!stage.has("weights") &&
                                 stage.text("fused_activation_function", "RELU") == "RELU"),
                 "an integer SVDF has no weights=, and no other activation than RELU");
  OPDIFF_REQUIRE(is_integer || !stage.has("state"), "state needs int8 data");
  const int64_t units = stage.integer("n");
  const int64_t memory = stage.integer("memory");
  const int64_t filters = element_count(Shape{units, stage.integer("rank")});
  const int64_t terms = element_count(Shape{memory, stage.integer("rank")});
  OPDIFF_REQUIRE(filters > 0 && terms > 0, "no size may be 0");

  const ElementType feature_type = is_integer || stage.has("weights") ? kInt8 : kFloat32;
  const ElementType state_type = !is_integer ? kFloat32 : stage.has("state") ? kInt8 : kInt16;
  const double feature_range = fan_in_scale(in[1]);
  const double time_range = fan_in_scale(terms);
  const std::string feature_weights =
      builder.stored("W", builder.reals("M", {filters, in[1]}, feature_range),
                     builder.for_weights(feature_type, feature_range));
  // Weights of 16 bits leave most of their range unused, so that the sums fit 32 bits.
  const Declaration of_time = builder.for_weights(is_integer ? state_type : feature_type,
                                                  time_range * (state_type == kInt16 ? 64 : 1));
  const std::string time_weights =
      builder.stored("T", builder.reals("T", {filters, memory}, time_range), of_time);
  Declaration of_state = builder.for_weights(state_type, 3);
  of_state.shape = {in[0], element_count(Shape{filters, memory})};
  const std::string bias =
      builder.stored("B", builder.reals("C", {units}, stage.has("bias") ? 1 : 0),
                     for_bias(is_integer ? kInt32 : kFloat32, of_time, scale_of(of_state)));
  const std::string state = builder.variable("state", of_state);

  Attributes options = attributes_of(stage);
  options.emplace("rank", stage.integer("rank"));
  // LiteRT's integer kernel asks for RELU, and does not apply it.
  if (is_integer) options.emplace("fused_activation_function", std::string("RELU"));
  const Strings outputs = builder.add(
      Node{"SVDF", {x, feature_weights, time_weights, bias, state}, {"Y", "new_state"}, options},
      {builder.ranging(-2, 2), of_state});
  builder.update(state, outputs[1]);
  return outputs[0];
}

void read_svdf(const NodeWithValues& source, Stage& stage) {
  const Tensor& time_weights = source.input(2);
  stage.set("n", time_weights.shape()[0] / source.node.required<int64_t>("rank"));
  stage.set("memory", time_weights.shape()[1]);
  stage.set_flag("bias", source.node.has_input(3));
  if (source.input(4).type() == kInt8) stage.set("state", "int8");
  if (source.input(1).type() != source.input(0).type()) stage.set("weights", "int8");
}

void draw_svdf(Draw& draw, ElementType type, Stage& stage) {
  stage.set("shape", Shape{draw.pick({1, 1, 2, 3}), std::min<int64_t>(draw.length(), 67)});
  stage.set("n", std::min<int64_t>(draw.length(), 35));
  stage.set("memory", draw.pick({1, 2, 3, 4, 5, 8, 10, 17}));
  if (draw.percent(50)) stage.set("rank", draw.between(2, 3));
  stage.set_flag("bias", draw.percent(75));
  if (type != kFloat32) {
    if (draw.percent(30)) stage.set("state", "int8");
    return;
  }
  draw_fused_activation(draw, stage);
  if (!draw.percent(40)) return;
  stage.set("weights", "int8");
  stage.set_flag("asymmetric_quantize_inputs", draw.percent(50));
}

}  // namespace

OperatorCases svdf_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .families = {builtin_family("svdf")},
      .stages = {{.name = "tfl.svdf",
                  .family = "svdf",
                  .op_type = "tfl.SVDF",
                  .keys = on_tensor(
                      {size("n"),
                       size("memory"),
                       count_key("rank", kAttribute),
                       flag("bias", kOperand, "a bias"),
                       weights_key({"int8"}),
                       {"state", kWord, kOperand, {"int8"}, {}, "the type of the state"},
                       with(&Key::needs, "weights", flag("asymmetric_quantize_inputs", kAttribute)),
                       fused_activation_key()}),
                  .build = add_svdf,
                  .draw = draw_svdf,
                  .read_node = read_svdf,
                  .has_fixed_rank = true}}};
  // A longer batch would not fit the state, and the stage draws its own calls.
  cases.families[0].tflite = {cases.families[0].tflite.single};
  add_ignored_input(cases.faults, {"tfl.SVDF"}, 3, {"tflite.bias_ignored", "the bias is ignored"});
  add_ignored_fused_activation(cases.faults, {"tfl.SVDF"});
  return cases;
}

}  // namespace opdiff
