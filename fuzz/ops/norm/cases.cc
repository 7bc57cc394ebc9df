// ONNX's normalisations.

#include <cmath>
#include <numeric>

#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/norm/norm.h"
#include "fuzz/ops/window.h"
#include "fuzz/shrink/axes.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

Shape normalized_shape(const Builder& builder, const std::string& x, size_t lowest_rank) {
  builder.require_ordinary_values();
  const Tensor& data = builder.value(x);
  OPDIFF_REQUIRE(data.type_info().is_wide_float(), "it needs float data, but has {}",
                 name_of(data.type()));
  OPDIFF_REQUIRE(data.size() > 0, "its input must not be empty");
  OPDIFF_REQUIRE(data.shape().size() >= lowest_rank,
                 "its input must have rank {} or more, but has shape {}", lowest_rank,
                 to_text(data.shape()));
  return data.shape();
}

// Some scales are negative, since folding one past a Relu or a MaxPool is then wrong.
std::string add_norm_parameter(Builder& builder, std::string_view name, const Shape& shape) {
  return builder.parameter(name, builder.weights(name, shape, name == "scale" ? 2 : 1));
}

// Returns the first output, and makes the others outputs of the model.
std::string add_with_statistics(Builder& builder, const Stage& stage, const Strings& inputs,
                                const Strings& outputs) {
  Node node{std::string(stage.kind().op_type), inputs, outputs};
  node.attributes = attributes_of(stage);
  const Strings results = builder.add(std::move(node));
  for (size_t k = 1; k < results.size(); ++k) builder.output(results[k]);
  return results[0];
}

std::string add_batch_norm(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_opset(7, "a BatchNormalization without is_test");
  const Shape in = normalized_shape(builder, x, 2);
  const Shape channels(in.begin() + 1, stage.text("spatial") == "0" ? in.end() : in.begin() + 2);
  const double factor = stage.has("tiny_variance") ? 0x1p-14 : 1;
  const Tensor variance = with_each(builder.weights("var", channels, 1),
                                    [&](double noise) { return (noise + 1.125) * factor; });
  const Strings inputs{
      x, add_norm_parameter(builder, "scale", channels), add_norm_parameter(builder, "B", channels),
      add_norm_parameter(builder, "mean", channels), builder.parameter("var", variance)};
  return add_with_statistics(
      builder, stage, inputs,
      stage.text("training_mode") == "1" ? Strings{"Y", "Y_mean", "Y_var"} : Strings{"Y"});
}

std::string add_channel_norm(Builder& builder, const Stage& stage, const std::string& x) {
  const bool has_groups = stage.op == "groupnormalization";
  // The version of opset 18 is deprecated, and has other parameters.
  builder.require_opset(has_groups ? 21 : 6, "this stage");
  const Shape channels{normalized_shape(builder, x, 3)[1]};
  return builder.add(stage.kind().op_type,
                     {x, add_norm_parameter(builder, "scale", channels),
                      add_norm_parameter(builder, "B", channels)},
                     attributes_of(stage));
}

std::string add_trailing_norm(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = normalized_shape(builder, x, 1);
  const int64_t axis = resolve_axis(stage.integer("axis", -1), std::ssize(in), "axis");
  const std::string span = stage.text("parameters");
  const Shape shape(span == "whole"  ? in.begin()
                    : span == "last" ? in.end() - 1
                                     : in.begin() + axis,
                    in.end());
  Strings inputs{x, add_norm_parameter(builder, "scale", shape)};
  if (stage.has("bias")) inputs.push_back(add_norm_parameter(builder, "B", shape));
  OPDIFF_REQUIRE(stage.op == "rmsnormalization" || stage.integer("stash_type") == 1 ||
                     stage.integer("stash_type") == 16,
                 "stash_type must be 1 or 16");
  return add_with_statistics(
      builder, stage, inputs,
      stage.has("statistics") ? Strings{"Y", "Y_mean", "Y_inverse"} : Strings{"Y"});
}

std::string add_plain_norm(Builder& builder, const Stage& stage, const std::string& x) {
  normalized_shape(builder, x, stage.op == "lrn" ? 3 : 1);
  // ONNX defines it by a function whose constants are float32.
  OPDIFF_REQUIRE(
      stage.op != "meanvariancenormalization" || builder.spec().type() == ElementType::kFloat32,
      "it needs float32 data");
  if (stage.has("axes") && std::ranges::min(stage.ints("axes")) < 0)
    builder.require_opset(13, "a negative axis");
  return add_single_node(builder, stage, x);
}

void read_trailing_norm(const NodeWithValues& source, Stage& stage) {
  const int64_t rank = source.input(0).rank();
  const int64_t spanned = rank - resolve_axis(source.node.get<int64_t>("axis", -1), rank, "axis");
  if (source.input(1).rank() != spanned)
    stage.set("parameters", source.input(1).rank() < spanned ? "last" : "whole");
  stage.set_flag("bias", source.node.has_input(2));
  stage.set_flag("statistics", source.node.has_output(1) || source.node.has_output(2));
}

void observe_norm_axis(const Observer& observer, const Stage& stage, const Shape& in,
                       const Shape& /*out*/) {
  const int64_t axis = resolve_axis(stage.integer("axis", -1), std::ssize(in), "axis");
  const AroundAxis around(in, axis);
  observer.fact(stage.integer("axis", 0) < 0, "axis is negative");
  observer.fact(axis + 1 < std::ssize(in), "axis is not the last");
  observer.size("the normalised size",
                around.length * (stage.op == "lpnormalization" ? 1 : around.inner));
}

void observe_norm_channels(const Observer& observer, const Stage& stage, const Shape& in,
                           const Shape& /*out*/) {
  observer.size("the image's size", AroundAxis(in, 1).inner);
  observer.fact(stage.has("num_groups") && stage.integer("num_groups") < in[1],
                "a group has several channels");
  observer.fact(stage.integer("size") % 2 == 0, "size is even");
  observer.fact(stage.integer("size") > in[1], "size exceeds the channels");
}

void follow_norm_channels(Stage& stage, size_t axis, int64_t before, int64_t length) {
  const int64_t groups = stage.integer("num_groups");
  if (axis == 1 && groups > 1)
    stage.set("num_groups", groups == before ? length : std::gcd(groups, length));
}

// The counts that are required, and so cannot be shrunk by leaving them out.
void simplify_norm_counts(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  for (const char* key : {"num_groups", "size"}) {
    for (const int64_t smaller : shorter_lengths(editor.stage().integer(key)))
      editor.set(key, smaller);
  }
}

// The large ones are there because the usual ones hardly show in data whose variance is near 1.
Stage stage_with_epsilon(Draw& draw, std::string_view name) {
  Stage stage(name);
  if (draw.percent(60)) stage.set("epsilon", draw.pick({1e-6F, 1e-5F, 1e-3F, 1e-3F, 0.01F, 0.5F}));
  return stage;
}

void draw_norm_axis(Draw& draw, const StageInput& input, Stage& stage) {
  const int64_t rank = std::ssize(input.shape);
  if (draw.percent(input.plain ? 25 : 60)) stage.set("axis", draw.between(-rank, rank - 1));
}

Stage draw_trailing_norm(Draw& draw, const StageInput& input, std::string_view name) {
  Stage stage = stage_with_epsilon(draw, name);
  draw_norm_axis(draw, input, stage);
  if (!input.plain && draw.feature()) stage.set("parameters", draw.pick({"last", "whole"}));
  if (draw.rare_feature())
    stage.set("stash_type", name == "rmsnormalization" ? draw.pick({1, 11}) : 1);
  return stage;
}

Stage draw_group_norm(Draw& draw, const StageInput& input) {
  Stage stage = stage_with_epsilon(draw, "groupnormalization");
  const int64_t channels = input.shape[1];
  stage.set("num_groups", std::gcd(channels, draw.pick<int64_t>({1, 2, 3, 4, 8, 12, channels})));
  if (draw.rare_feature()) stage.set("stash_type", draw.pick({1, 11}));
  return stage;
}

Stage draw_lp_norm(Draw& draw, const StageInput& input) {
  Stage stage("lpnormalization");
  draw_norm_axis(draw, input, stage);
  if (draw.percent(60)) stage.set("p", draw.pick({1, 1, 2}));
  return stage;
}

// There is no epsilon to speak of, so a group of one element would leave nothing to judge.
Stage draw_mean_variance_norm(Draw& draw, const StageInput& input) {
  Stage stage("meanvariancenormalization");
  const int64_t rank = std::ssize(input.shape);
  const bool is_default = rank == 4 && draw.percent(50);
  Ints axes = is_default ? Ints{0, 2, 3} : draw.some_axes(rank);
  int64_t count = 1;
  for (int64_t& axis : axes) {
    count *= input.shape[axis];
    if (input.opset >= 13 && draw.rare_feature()) axis -= rank;
  }
  OPDIFF_REQUIRE(count >= 6, "the groups would be small");
  if (!is_default) stage.set("axes", axes);
  return stage;
}

Stage draw_lrn(Draw& draw, const StageInput& /*input*/) {
  Stage stage("lrn");
  stage.set("size", draw.pick({1, 2, 3, 3, 3, 4, 5, 5, 7, 9}));
  if (draw.percent(80)) stage.set("alpha", draw.pick({2e-4F, 0.1F, 0.5F, 2.0F}));
  // Kernels have paths of their own for 0.5, 0.75 and 1.
  if (draw.percent(60)) stage.set("beta", draw.pick({0.3F, 0.5F, 0.75F, 1.0F, 2.0F}));
  if (draw.percent(50)) stage.set("bias", draw.pick({0.5F, 1.0F, 2.0F}));
  return stage;
}

// A stage with the operator's attributes, and then the keys `own`.
StageKind norm_stage(std::string_view op_type, BuildStage<Builder> build,
                     decltype(StageKind::observe) observe, Keys own = {}) {
  using namespace key_parts;
  Keys keys = layer_keys(op_type, {"axis", "p", "stash_type"}, {"is_test"});
  for (Key& key : keys) {
    if (is_one_of(key.name, {"axis", "axes"})) key = axis_numbers(key);
    if (is_one_of(key.name, {"num_groups", "size"})) key = always_given(key);
    // The one changes only the rounding, and the other ended with opset 8.
    if (is_one_of(key.name, {"stash_type", "spatial"})) key.is_feature = false;
  }
  append(keys, std::move(own));
  return {.name = {},
          .op_type = op_type,
          .keys = std::move(keys),
          .build = build,
          .observe = observe,
          .simplify = simplify_norm_counts,
          .follow_length = follow_norm_channels,
          .never_exported = {"training_mode=1", "spatial", "parameters", "statistics"}};
}

void add_trailing_norms(OperatorCases& cases) {
  using namespace key_parts;
  const Key parameters =
      labelled("the span of scale", word("parameters", kOperand, {"normalized", "last", "whole"}));
  StageKind layer = norm_stage("LayerNormalization", add_trailing_norm, observe_norm_axis,
                               {parameters, flag("bias", kOperand, "a bias"),
                                flag("statistics", kOperand, "the output Mean")});
  StageKind rms =
      norm_stage("RMSNormalization", add_trailing_norm, observe_norm_axis, {parameters});
  layer.read_node = rms.read_node = read_trailing_norm;
  add_layer(cases, layer, "norm", 6, LayerDrawer{draw_layer_norm, draw_rows, 17});
  const DrawStage draw_rms = [](Draw& draw, const StageInput& input) {
    return draw_trailing_norm(draw, input, "rmsnormalization");
  };
  add_layer(cases, rms, "norm", 2, LayerDrawer{draw_rms, draw_rows, 23});
}

}  // namespace

Stage draw_batch_norm(Draw& draw, const StageInput& input) {
  Stage stage = stage_with_epsilon(draw, "batchnormalization");
  stage.set_flag("tiny_variance", draw.percent(input.plain ? 5 : 20));
  if (input.opset >= 14 && draw.percent(input.plain ? 5 : 25))
    stage.set("training_mode", draw.pick({0, 1, 1, 1}));
  if (draw.feature()) stage.set("momentum", draw.pick({0.1F, 0.75F, 0.99F}));
  if (input.opset <= 8 && draw.percent(50)) stage.set("spatial", draw.pick({0, 1}));
  return stage;
}

Stage draw_instance_norm(Draw& draw, const StageInput& /*input*/) {
  return stage_with_epsilon(draw, "instancenormalization");
}

Stage draw_layer_norm(Draw& draw, const StageInput& input) {
  Stage stage = draw_trailing_norm(draw, input, "layernormalization");
  stage.set_flag("bias", draw.percent(65));
  stage.set_flag("statistics", draw.percent(input.plain ? 5 : 20));
  return stage;
}

OperatorCases norm_cases() {
  using namespace key_parts;
  OperatorCases cases{.faults = normalization_faults()};
  const auto images_or_rows = [](Draw& draw, int64_t elements) {
    return draw.percent(20) ? draw.shape(2, elements) : draw_images(draw, elements);
  };
  add_layer(cases,
            norm_stage("BatchNormalization", add_batch_norm, observe_norm_channels,
                       {flag("tiny_variance", kOperand, "a variance near epsilon")}),
            "norm", 4, LayerDrawer{draw_batch_norm, images_or_rows, 7});
  add_layer(cases, norm_stage("InstanceNormalization", add_channel_norm, observe_norm_channels),
            "norm", 3, LayerDrawer{draw_instance_norm, draw_images, 6});
  StageKind group = norm_stage("GroupNormalization", add_channel_norm, observe_norm_channels);
  group.default_opset = [](ElementType) { return std::optional(21); };
  add_layer(cases, group, "norm", 3, LayerDrawer{draw_group_norm, draw_images, 21});
  add_trailing_norms(cases);
  add_layer(cases, norm_stage("LpNormalization", add_plain_norm, observe_norm_axis), "norm", 2,
            LayerDrawer{draw_lp_norm, draw_rows});
  add_layer(cases,
            norm_stage("MeanVarianceNormalization", add_plain_norm,
                       [](const Observer& observer, const Stage& stage, const Shape& in,
                          const Shape& /*out*/) { observe_axes(observer, stage, std::ssize(in)); }),
            "norm", 1, LayerDrawer{draw_mean_variance_norm, draw_rows, 9});
  add_layer(cases, norm_stage("LRN", add_plain_norm, observe_norm_channels), "norm", 2,
            LayerDrawer{draw_lrn});
  for (const StageKind& kind : cases.stages) add_common_faults(cases.faults, kind.op_type);
  return cases;
}

}  // namespace opdiff
