// The poolings beside MaxPool.

#include <cmath>

#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/window.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

std::string add_global_pool(Builder& builder, const Stage& stage, const std::string& x) {
  images_shape(builder, x);
  if (find_key(stage.keys(), "p")) builder.require_opset(2, "an integer p");
  return add_single_node(builder, stage, x);
}

// The mean of a window that holds only padding is not defined, unless the padding counts.
std::string add_summing_pool(Builder& builder, const Stage& stage, const std::string& x) {
  const std::string y = add_global_pool(builder, stage, x);
  check_pool_geometry(builder, stage, builder.shape(x), builder.shape(y));
  OPDIFF_REQUIRE(
      std::ranges::none_of(builder.value(y).reals(), [](double v) { return std::isnan(v); }),
      "a window holds only padding, and so has no mean");
  return y;
}

// Each element goes to a place in its own window, and no two windows overlap.
std::string add_max_unpool(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = images_shape(builder, x);
  Strings inputs{x, ""};
  const size_t rank = in.size() - 2;
  OPDIFF_REQUIRE(stage.ints("kernel_shape").size() == rank && stage.ints("strides").size() == rank,
                 "kernel_shape and strides must have {} entries", rank);
  OPDIFF_REQUIRE(!stage.has("pads") || stage.ints("pads").size() == 2 * rank,
                 "pads must have {} entries", 2 * rank);
  const std::vector<KernelAxis> axes = kernel_axes(stage);
  Shape out = in;
  for (size_t k = 0; k < rank; ++k) {
    const auto [kernel, stride, dilation, pad_begin, pad_end] = axes[k];
    element_count(Shape{in[k + 2], stride});
    OPDIFF_REQUIRE(kernel <= stride, "the windows must not overlap");
    OPDIFF_REQUIRE(std::min(pad_begin, pad_end) >= 0 && std::max(pad_begin, pad_end) < kernel,
                   "the pads must be shorter than the kernel");
    out[k + 2] = axes[k].covered(in[k + 2]) - pad_begin - pad_end;
  }
  OPDIFF_REQUIRE(element_count(out) > 0, "its result must not be empty");
  const Tensor noise = builder.states("I", {element_count(in), std::ssize(axes)}, 0.49);
  Ints places;
  Ints index(in.size());
  do {
    int64_t place = index[0] * in[1] + index[1];
    for (size_t k = 0; k < rank; ++k) {
      const double share = noise.real_at(static_cast<int64_t>(places.size() * rank + k)) + 0.5;
      const int64_t at = index[k + 2] * axes[k].stride - axes[k].pad_begin +
                         static_cast<int64_t>(share * static_cast<double>(axes[k].kernel));
      place = place * out[k + 2] + std::clamp<int64_t>(at, 0, out[k + 2] - 1);
    }
    places.push_back(place);
  } while (advance(index, in));
  inputs[1] = builder.state("I", Tensor::from_ints(ElementType::kInt64, in, places));
  if (stage.has("output_shape"))
    inputs.push_back(builder.parameter("output_shape", Tensor::list(out)));
  return builder.add("MaxUnpool", inputs, attributes_of(stage));
}

// The corners of each region are whole pixels, so that no rounding of them is in doubt.
std::string add_max_roi_pool(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = images_shape(builder, x);
  OPDIFF_REQUIRE(in.size() == 4, "its input must have rank 4, but has shape {}", to_text(in));
  const double scale = stage.real("spatial_scale", 1);
  OPDIFF_REQUIRE(scale > 0, "spatial_scale must be greater than 0, but is {}", scale);
  const Tensor noise = builder.states("rois", {stage.integer("regions"), 5}, 0.49);
  OPDIFF_REQUIRE(noise.size() > 0, "regions must not be 0");
  std::vector<double> rois;
  for (int64_t first = 0; first < noise.size(); first += 5) {
    const auto below = [&](int64_t entry, int64_t count) {
      return std::floor((noise.real_at(first + entry) + 0.5) * static_cast<double>(count));
    };
    const auto [left, right] = std::minmax({below(1, in[3]) / scale, below(3, in[3]) / scale});
    const auto [top, bottom] = std::minmax({below(2, in[2]) / scale, below(4, in[2]) / scale});
    append(rois, {below(0, in[0]), left, top, right, bottom});
  }
  return builder.add(
      "MaxRoiPool",
      {x, builder.state("rois", Tensor::from_reals(noise.type(), noise.shape(), rois))},
      attributes_of(stage));
}

void draw_pool_power(Draw& draw, Stage& stage) {
  if (draw.percent(60)) stage.set("p", draw.pick({1, 1, 2, 3, 4}));
}

Stage draw_max_unpool(Draw& draw, const StageInput& input) {
  Stage stage("maxunpool");
  Ints kernel;
  Ints strides;
  Ints pads(2 * (input.shape.size() - 2));
  for (size_t k = 0; k < pads.size() / 2; ++k) {
    kernel.push_back(draw.pick({1, 2, 2, 3}));
    strides.push_back(kernel[k] + draw.pick({0, 0, 0, 1}));
    for (const size_t side : {k, k + pads.size() / 2}) pads[side] = draw.below(kernel[k]);
  }
  stage.set("kernel_shape", kernel);
  stage.set("strides", strides);
  if (draw.feature()) stage.set("pads", pads);
  stage.set_flag("output_shape", draw.feature());
  return stage;
}

// A bin that ends on a whole pixel may take one more. Bins of a power of two are exact.
Stage draw_max_roi_pool(Draw& draw, const StageInput& /*input*/) {
  Stage stage("maxroipool");
  stage.set("pooled_shape", Ints{draw.pick({1, 2, 2, 4}), draw.pick({1, 2, 2, 4})});
  stage.set("regions", draw.between(1, 4));
  if (draw.feature()) stage.set("spatial_scale", draw.pick({0.5F, 0.25F, 2.0F}));
  return stage;
}

void observe_global_pool(const Observer& observer, const Stage& /*stage*/, const Shape& in,
                         const Shape& /*out*/) {
  observer.size("the image's size", AroundAxis(in, 1).inner, Trait::Role::kPrerequisite);
}

void add_window_pool(OperatorCases& cases, std::string_view op_type, size_t weight,
                     const LayerDrawer& drawer) {
  add_layer(cases,
            {.name = {},
             .op_type = op_type,
             .keys = layer_keys(op_type, {"p"}),
             .build = add_summing_pool,
             .observe = observe_kernel,
             .vary = vary_kernel,
             .follow_length = shorten_kernel,
             .is_exported = is_exported_kernel},
            "pool", weight, drawer);
  add_forced(cases.faults, {op_type}, "ceil_mode", int64_t{1});
}

void add_global_pools(OperatorCases& cases) {
  const auto add = [&](std::string_view op_type, DrawStage draw_stage) {
    add_layer(cases,
              {.name = {},
               .op_type = op_type,
               .keys = layer_keys(op_type, {"p"}),
               .build = add_global_pool,
               .observe = observe_global_pool},
              "pool", 1, LayerDrawer{draw_stage});
  };
  add("GlobalAveragePool", [](Draw&, const StageInput&) { return Stage("globalaveragepool"); });
  add("GlobalMaxPool", [](Draw&, const StageInput&) { return Stage("globalmaxpool"); });
  add("GlobalLpPool", [](Draw& draw, const StageInput&) {
    Stage stage("globallppool");
    draw_pool_power(draw, stage);
    return stage;
  });
}

void add_indexed_pools(OperatorCases& cases) {
  using namespace key_parts;
  Keys unpool = layer_keys("MaxUnpool");
  key_in(unpool, "strides") = always_given(key_in(unpool, "strides"));
  unpool.push_back(flag("output_shape", kForm));
  add_layer(
      cases,
      {.name = {},
       .op_type = "MaxUnpool",
       .keys = unpool,
       .build = add_max_unpool,
       .read_node = [](const NodeWithValues& source,
                       Stage& stage) { stage.set_flag("output_shape", source.node.has_input(2)); }},
      "pool", 1,
      LayerDrawer{draw_max_unpool,
                  [](Draw& draw, int64_t elements) { return draw_images(draw, elements / 8); }, 9});
  Keys regions = layer_keys("MaxRoiPool");
  key_in(regions, "pooled_shape") = always_given(key_in(regions, "pooled_shape"));
  regions.push_back(size("regions"));
  add_layer(cases,
            {.name = {},
             .op_type = "MaxRoiPool",
             .keys = regions,
             .build = add_max_roi_pool,
             .read_node = [](const NodeWithValues& source,
                             Stage& stage) { stage.set("regions", source.input(1).shape()[0]); },
             .has_fixed_rank = true},
            "pool", 1, LayerDrawer{draw_max_roi_pool});
}

}  // namespace

Stage draw_average_pool(Draw& draw, const StageInput& input) {
  Stage stage("averagepool");
  draw_kernel(draw, input, {.dilations_since = 19}, stage);
  if (input.opset >= 10 && !stage.has("auto_pad") && draw.percent(45))
    stage.set("ceil_mode", draw.pick({0, 1, 1, 1}));
  if (input.opset >= 7 && draw.percent(55)) stage.set("count_include_pad", draw.pick({0, 1, 1, 1}));
  return stage;
}

Stage draw_lp_pool(Draw& draw, const StageInput& input) {
  Stage stage("lppool");
  draw_kernel(draw, input, {.dilations_since = 18}, stage);
  if (input.opset >= 18 && !stage.has("auto_pad") && draw.feature())
    stage.set("ceil_mode", draw.pick({0, 1, 1, 1}));
  draw_pool_power(draw, stage);
  return stage;
}

OperatorCases pool_cases() {
  OperatorCases cases;
  add_window_pool(cases, "AveragePool", 8, {draw_average_pool});
  add_window_pool(cases, "LpPool", 3, {draw_lp_pool, draw_images, 2});
  add_global_pools(cases);
  add_indexed_pools(cases);
  for (const StageKind& kind : cases.stages) add_common_faults(cases.faults, kind.op_type);
  add_forced(cases.faults, {"AveragePool"}, "count_include_pad", int64_t{1});
  add_forced(cases.faults, {"LpPool", "GlobalLpPool"}, "p", int64_t{1});
  add_kernel_faults(cases.faults, {"AveragePool", "LpPool"});
  return cases;
}

}  // namespace opdiff
