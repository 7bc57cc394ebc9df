// Pad and CenterCropPad.

#include "fuzz/case/as_line.h"
#include "fuzz/case/builder.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/data_movement.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/shrink/axes.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

// Calls `visit` with each listed axis and its two pads.
void for_each_pad(const Stage& stage, int64_t rank,
                  const std::function<void(int64_t, int64_t, int64_t)>& visit) {
  const Ints axes = listed_axes(stage, rank);
  const Ints pads = stage.ints("pads");
  for (size_t k = 0; k < axes.size(); ++k) visit(axes[k], pads.at(k), pads.at(axes.size() + k));
}

// The input constant_value, or nothing.
std::string add_pad_value(Builder& builder, const Stage& stage, ElementType type) {
  if (stage.has("drawn_value"))
    return builder.parameter("value", builder.weights("value", type, {}, builder.style()));
  if (!stage.has("value")) return "";
  OPDIFF_REQUIRE(info(type).kind != TypeKind::kComplex, "value needs real data");
  return builder.parameter("value", Tensor::from_reals(type, {}, {stage.real("value", 0)}));
}

std::string add_pad_node(Builder& builder, const Stage& stage, const std::string& x) {
  const TypeInfo& type = builder.value(x).type_info();
  Attributes attributes = attributes_of(stage);
  builder.require_opset(type.is_integer()      ? 11
                        : type.is_wide_float() ? 2
                                               : 13,
                        fmt::format("Pad of {} data", type.name));
  if (stage.has("axes")) builder.require_opset(18, "axes");
  if (stage.has("drawn_value")) builder.require_opset(11, "drawn_value");
  if (builder.opset() < 11) {
    attributes.emplace("pads", stage.ints("pads"));
    if (stage.has("value")) attributes.emplace("value", stage.real("value", 0));
    return builder.add("Pad", {x}, attributes);
  }
  Strings inputs{x, builder.parameter("pads", Tensor::list(stage.ints("pads"))),
                 add_pad_value(builder, stage, type.type)};
  if (stage.has("axes")) {
    inputs.push_back(builder.parameter(
        "axes",
        Tensor::list(stage.ints("axes"), stage.text("index") == "int32" ? kInt32 : kInt64)));
  }
  if (inputs.back().empty()) inputs.pop_back();
  return builder.add("Pad", inputs, attributes);
}

std::string add_onnx_pad(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = builder.shape(x);
  OPDIFF_REQUIRE(!in.empty(), "its input must not be a scalar");
  OPDIFF_REQUIRE(!stage.has("value") || !stage.has("drawn_value"),
                 "value and drawn_value exclude each other");
  const std::string y = add_pad_node(builder, stage, x);
  for_each_pad(stage, std::ssize(in), [&](int64_t axis, int64_t before, int64_t after) {
    // The text does not say whether a negative pad can remove what the other end adds.
    OPDIFF_REQUIRE(in[axis] + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0) >= 0,
                   "the pads remove more than the {} elements of axis {}", in[axis], axis);
    OPDIFF_REQUIRE(in[axis] > 0 || stage.text("mode", "constant") == "constant",
                   "only mode=constant takes an empty input");
  });
  return y;
}

// A line holds no weight, so a value that is not zero becomes a drawn one.
void read_onnx_pad(const NodeWithValues& source, Stage& stage) {
  source.copy_lists(1, {"pads"}, stage);
  source.copy_lists(3, {"axes"}, stage);
  if (source.node.has_input(3) && source.input(3).type() == kInt32) stage.set("index", "int32");
  if (!source.node.has_input(2)) return;
  const Tensor& value = source.input(2);
  stage.set_flag("drawn_value", value != Tensor(value.type(), value.shape()));
}

void observe_onnx_pad(const Observer& observer, const Stage& stage, const Shape& in,
                      const Shape& /*out*/) {
  const int64_t rank = std::ssize(in);
  observe_axes(observer, stage, rank);
  for_each_pad(stage, rank, [&](int64_t axis, int64_t before, int64_t after) {
    const bool is_padded = before != 0 || after != 0;
    observer.fact(std::min(before, after) < 0, "a pad is negative");
    observer.fact(std::min(before, after) < 0 && std::max(before, after) > 0,
                  "an axis is cropped and padded");
    observer.fact(before != after, "the pads are asymmetric");
    observer.fact(is_padded && std::max(before, after) >= in[axis], "a pad is as long as its axis");
    observer.fact(is_padded && rank >= 3 && axis < 2, "batch or channels are padded");
    observer.fact(is_padded && axis + 1 == rank, "the last axis is padded");
  });
}

void simplify_onnx_pads(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints pads = editor.stage().ints("pads");
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] != 0) editor.set_entry("pads", i, 0);
    for (const int64_t shorter : shorter_lengths(std::abs(pads[i])))
      editor.set_entry("pads", i, pads[i] < 0 ? -shorter : shorter);
  }
}

Ints draw_padded_axes(Draw& draw, const StageInput& input, Stage& stage) {
  const int64_t rank = std::ssize(input.shape);
  if (input.opset < 18 || !(input.plain ? draw.percent(12) : draw.feature())) return iota(rank);
  Ints axes = draw.some_axes(rank);
  Ints written = axes;
  for (int64_t& axis : written) axis -= draw.percent(30) ? rank : 0;
  stage.set("axes", written);
  return axes;
}

std::string add_center_crop_pad(Builder& builder, const Stage& stage, const std::string& x) {
  OPDIFF_REQUIRE(builder.spec().type() <= kBfloat16, "it does not take {} data",
                 name_of(builder.spec().type()));
  OPDIFF_REQUIRE(stage.has("lengths"), "it needs lengths=");
  const Tensor lengths =
      Tensor::list(stage.ints("lengths"), stage.text("index") == "int32" ? kInt32 : kInt64);
  return builder.add("CenterCropPad", {x, builder.parameter("shape", lengths)},
                     attributes_of(stage));
}

Stage draw_center_crop_pad(Draw& draw, const StageInput& input) {
  Stage stage("centercroppad");
  Ints lengths;
  for (const int64_t axis : draw_padded_axes(draw, input, stage))
    lengths.push_back(std::max<int64_t>(input.shape[axis] + draw.between(-3, 3), 1));
  stage.set("lengths", lengths);
  if (draw.rare_feature()) stage.set("index", "int32");
  return stage;
}

void simplify_crop_lengths(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints lengths = editor.stage().ints("lengths");
  for (size_t i = 0; i < lengths.size(); ++i) {
    for (const int64_t shorter : shorter_lengths(lengths[i]))
      editor.set_entry("lengths", i, shorter);
  }
}

// A cause that is another list of pads.
FaultHypothesis other_pads(Cause cause, void (*change)(Ints& pads)) {
  return {{"Pad"}, std::move(cause), [change](const Site& site) {
            Ints pads = site.input(1) ? site.input(1)->ints() : site.node.get<Ints>("pads", {});
            change(pads);
            return site.input(1) ? site.replace(1, Tensor::list(pads)) : site.set("pads", pads);
          }};
}

Hypotheses onnx_pad_faults() {
  Hypotheses faults{
      other_pads({"pads_swapped", "the pads at the beginning and the end are swapped"},
                 [](Ints& pads) {
                   std::rotate(pads.begin(), pads.begin() + std::ssize(pads) / 2, pads.end());
                 }),
      other_pads({"pads_in_pairs", "pads are read as a pair for each axis"},
                 [](Ints& pads) {
                   const Ints given = pads;
                   for (size_t i = 0; i < pads.size(); ++i)
                     pads[i / 2 + i % 2 * pads.size() / 2] = given[i];
                 }),
      other_pads({"negative_pads_ignored", "negative pads are ignored"}, [](Ints& pads) {
        for (int64_t& pad : pads) pad = std::max<int64_t>(pad, 0);
      })};
  add_common_faults(faults, "Pad");
  add_common_faults(faults, "CenterCropPad");
  return faults;
}

std::function<Spec(Draw&)> padding_drawer(DrawStage draw_stage, ElementType newest) {
  return [=](Draw& draw) {
    return draw_until_valid(draw, [=](Draw& again) {
      // Few backends pad the newer types.
      const ElementType last = again.percent(25) ? newest : kUint64;
      return draw_movement_case(again, draw_stage, last, {1, 2, 2, 3, 3, 4, 4, 4, 5});
    });
  };
}

}  // namespace

Stage draw_onnx_pad(Draw& draw, const StageInput& input) {
  Stage stage("pad");
  const Ints axes = draw_padded_axes(draw, input, stage);
  if (stage.has("axes") && !input.plain && draw.percent(10)) stage.set("index", "int32");
  if (draw.percent(input.plain ? 25 : 60))
    stage.set("mode", draw.pick({"constant", "reflect", "reflect", "edge",
                                 input.opset >= 19 ? "wrap" : "edge"}));
  const bool is_constant = stage.text("mode", "constant") == "constant";
  const bool is_spatial = input.shape.size() >= 3 && draw.percent(input.plain ? 85 : 40);
  const bool crops = draw.percent(input.plain ? 8 : 25);
  // The examples of the specification reflect further than an axis is long.
  const bool is_long = stage.text("mode") != "reflect" || draw.percent(10);
  Ints pads(2 * axes.size());
  for (size_t i = 0; i < pads.size(); ++i) {
    const int64_t axis = axes[i % axes.size()];
    const int64_t length = input.shape[axis];
    if (is_spatial && axis < 2) continue;
    pads[i] =
        input.plain || !draw.percent(4) ? draw.pick({0, 0, 1, 1, 1, 2, 3}) : draw.pick({8, 17});
    if (!is_long) pads[i] = std::min(pads[i], std::max<int64_t>(length - 1, 0));
    if (crops && draw.percent(40)) pads[i] = -draw.below(length / 2 + 1);
  }
  stage.set("pads", pads);
  // The other modes must ignore a value.
  if (!draw.percent(!is_constant ? 8 : input.plain ? 30 : 50)) return stage;
  if (input.opset >= 11 && !input.plain && draw.percent(50)) {
    stage.set("drawn_value", 1);
  } else {
    stage.set("value", draw.pick({0.0F, 1.0F, -1.5F, 0.3F, -100.0F}));
  }
  return stage;
}

OperatorCases pad_cases() {
  using namespace key_parts;
  const Key index = word("index", kForm, {"int64", "int32"});
  OperatorCases cases{.faults = onnx_pad_faults()};
  add_layer(cases,
            {.name = {},
             .op_type = "Pad",
             .keys = {always_given(per_axis("pads", kInts, {"0", "0"})), axis_list(kOperand),
                      attribute_key("Pad", "mode"), Key{"value", kFloat, kOperand},
                      flag("drawn_value", kOperand, "a constant like the data"),
                      with(&Key::needs, "axes", index)},
             .build = add_onnx_pad,
             .read_node = read_onnx_pad,
             .observe = observe_onnx_pad,
             .simplify = simplify_onnx_pads,
             .never_exported = {"axes"}},
            "pad", 9, padding_drawer(draw_onnx_pad, kInt4));
  add_layer(cases,
            {.name = {},
             .op_type = "CenterCropPad",
             .keys = {always_given(per_axis("lengths", kInts, {kAxisLength})),
                      axis_list(kAttribute), index},
             .build = add_center_crop_pad,
             .read_node = [](const NodeWithValues& source,
                             Stage& stage) { source.copy_lists(1, {"lengths"}, stage); },
             .simplify = simplify_crop_lengths},
            "pad", 1, padding_drawer(draw_center_crop_pad, kBfloat16));
  return cases;
}

}  // namespace opdiff
