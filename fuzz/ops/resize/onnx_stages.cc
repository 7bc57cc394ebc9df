#include <cmath>

#include "fuzz/case/as_line.h"
#include "fuzz/case/builder.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/registry.h"
#include "fuzz/ops/resize/resize.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {
namespace {

Tensor float_list(const Floats& values, ElementType type = ElementType::kFloat32) {
  return Tensor::from_reals(type, {std::ssize(values)}, {values.begin(), values.end()});
}

void check_resized_data(const Builder& builder, const Stage& stage) {
  if (stage.text("mode", "nearest") != "nearest" && info(builder.spec().type()).is_float()) {
    builder.require_ordinary_values();
  }
}

// What the reference reads leniently, but backends may rightly refuse.
void check_resize_attributes(const Builder& builder, const Stage& stage) {
  const std::string mode = stage.text("mode", "nearest");
  const std::string coordinates = stage.text("coordinate_transformation_mode");
  const bool antialias = stage.text("antialias") == "1";
  OPDIFF_REQUIRE(!antialias || mode != "nearest", "antialias=1 needs mode=linear or mode=cubic");
  OPDIFF_REQUIRE(stage.text("exclude_outside") != "1" || mode == "cubic" || antialias,
                 "exclude_outside=1 needs mode=cubic or antialias=1");
  OPDIFF_REQUIRE(
      coordinates != "tf_half_pixel_for_nn" || (builder.opset() < 13 && mode == "nearest"),
      "tf_half_pixel_for_nn needs mode=nearest and opset 11 or 12");
  OPDIFF_REQUIRE(coordinates != "tf_crop_and_resize" || stage.has("roi"),
                 "tf_crop_and_resize needs roi=");
  const TypeInfo& type = info(builder.spec().type());
  const float fill = stage.real("extrapolation_value", 0);
  OPDIFF_REQUIRE(type.is_float() || (type.kind != TypeKind::kComplex && type.round(fill) == fill) ||
                     coordinates != "tf_crop_and_resize",
                 "extrapolation_value must be a value of {}, but is {}", type.name, fill);
}

std::string add_resize(Builder& builder, const Stage& stage, const std::string& x) {
  check_resized_data(builder, stage);
  check_resize_attributes(builder, stage);
  const auto scales = [&] {
    return builder.parameter("scales", float_list(stage.floats("scales")));
  };
  if (stage.has("roi") || stage.has("sizes"))
    builder.require_opset(11, stage.has("roi") ? "roi" : "sizes");
  if (builder.opset() < 11) return builder.add("Resize", {x, scales()}, attributes_of(stage));
  const auto absent = [&](std::string_view name, bool wired) {
    return wired ? builder.constant(name, float_list({})) : "";
  };
  const ElementType roi_type = type_named(stage.text("roi_type")).value_or(ElementType::kFloat32);
  Strings inputs{x,
                 stage.has("roi")
                     ? builder.parameter("roi", float_list(stage.floats("roi"), roi_type))
                     : absent("roi", builder.opset() < 13 || stage.has("empty_roi")),
                 stage.has("scales") ? scales() : absent("scales", builder.opset() < 13)};
  if (stage.has("sizes"))
    inputs.push_back(builder.parameter("sizes", Tensor::list(stage.ints("sizes"))));
  return builder.add("Resize", inputs, attributes_of(stage));
}

std::string add_upsample(Builder& builder, const Stage& stage, const std::string& x) {
  using enum ElementType;
  check_resized_data(builder, stage);
  OPDIFF_REQUIRE(builder.opset() <= 9, "it ends with opset 9, but the case has opset {}",
                 builder.opset());
  const Floats scales = stage.floats("scales");
  Attributes attributes = attributes_of(stage);
  if (builder.opset() == 9) {
    return builder.add("Upsample", {x, builder.parameter("scales", float_list(scales))},
                       attributes);
  }
  if (builder.opset() >= 7) {
    attributes.emplace("scales", scales);
    return builder.add("Upsample", {x}, attributes);
  }
  OPDIFF_REQUIRE(scales.size() == 4 && scales[0] == 1 && scales[1] == 1,
                 "before opset 7, scales must be 1,1,height,width");
  if (!contains(std::array{kBool, kInt32, kInt64, kFloat16, kFloat32, kFloat64},
                builder.spec().type())) {
    builder.require_opset(7, name_of(builder.spec().type()));
  }
  attributes.emplace("height_scale", scales[2]);
  attributes.emplace("width_scale", scales[3]);
  if (stage.text("mode") == "linear") attributes["mode"] = std::string("bilinear");
  return builder.add("Upsample", {x}, attributes);
}

void observe_resize(const Observer& observer, const Stage& stage, const Shape& in,
                    const Shape& out) {
  const int64_t rank = std::ssize(in);
  const Ints axes = observe_axes(observer, stage, rank);
  const Floats scales = stage.floats("scales");
  const Floats roi = stage.floats("roi");
  int64_t resized = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t n = in[axes[i]];
    const int64_t m = out[axes[i]];
    const double scaled =
        scales.empty() ? static_cast<double>(m) : scales[i] * static_cast<double>(n);
    const bool crops = roi.size() == 2 * axes.size() && (roi[i] != 0 || roi[axes.size() + i] != 1);
    const bool changes = crops || m != n || (!scales.empty() && scales[i] != 1);
    resized += changes ? 1 : 0;
    observer.size("the shrink factor", m == 0 ? 1 : (n + m - 1) / m);
    observer.size("the growth factor", n == 0 ? 1 : (m + n - 1) / n);
    observer.fact(m > n, "an axis grows");
    observer.fact(m < n, "an axis shrinks");
    observer.fact(m == 1 && n > 1, "an output length is 1");
    observer.fact(n == 1 && m > 1, "an axis of length 1 grows");
    observer.fact(scaled != std::floor(scaled), "length x scale is not whole");
    observer.fact(m > n && m % std::max<int64_t>(n, 1) != 0,
                  "an axis grows by a factor that is not whole");
    observer.fact(m == n && changes, "an axis that is scaled or cropped keeps its length");
    observer.fact(crops && scaled == static_cast<double>(n), "an axis is cropped at scale 1");
    observer.fact(crops && roi[i] > roi[axes.size() + i], "the roi is reversed");
    observer.fact(changes && axes[i] + 2 < rank, "an axis before the last two is resized");
    observer.fact(changes && axes[i] + 1 == rank, "the last axis is resized");
  }
  observer.size("the number of resized axes", resized);
  for (const float edge : roi)
    observer.fact(edge < 0 || edge > 1, "the roi reaches outside the input");
}

void simplify_extent(const Editor& editor, const Shape& in, const Shape& /*out*/) {
  const Stage& stage = editor.stage();
  const Ints axes = listed_axes(stage, std::ssize(in));
  const Ints sizes = stage.ints("sizes");
  for (size_t i = 0; i < axes.size(); ++i) {
    if (stage.has("scales")) editor.simplify_entry("scales", i, Floats{1, 2, 0.5, 1.5});
    if (!sizes.empty() && sizes[i] != in[axes[i]]) {
      editor.set_entry("sizes", i, in[axes[i]]);
      for (const int64_t size : shorter_lengths(sizes[i])) editor.set_entry("sizes", i, size);
    }
    if (stage.words("roi").size() != 2 * axes.size()) continue;
    editor.simplify_entry("roi", i, Floats{0});
    editor.simplify_entry("roi", axes.size() + i, Floats{1, 0.5});
  }
}

// Also offers sizes in place of scales. Sizes shrink one at a time, and so find the exact length at
// which a fault sets in.
void simplify_resize(const Editor& editor, const Shape& in, const Shape& out) {
  simplify_extent(editor, in, out);
  const Stage& stage = editor.stage();
  if (stage.has("branch") || !stage.has("scales") || stage.has("axes") || out.empty() ||
      std::ranges::max(out) <= 4)
    return;
  editor.edit([&](Stage& edited) {
    edited.erase("scales");
    edited.set("sizes", out);
  });
}

void vary_extent(const Editor& editor) {
  vary_lengths(editor, "sizes");
  const Floats scales = editor.stage().floats("scales");
  for (size_t i = 0; i < scales.size(); ++i) {
    if (scales[i] != 1 || i + 2 >= scales.size()) editor.set_entry("scales", i, 2.5);
  }
}

void read_resize_lists(const NodeWithValues& source, Stage& stage) {
  // Before opset 11, scales is the second and last input.
  source.copy_lists(
      1, source.node.inputs.size() == 2 ? Words{"scales"} : Words{"roi", "scales", "sizes"}, stage);
}

}  // namespace

std::vector<StageKind> onnx_resize_stages() {
  using namespace key_parts;
  const Key scales = required(per_axis("scales", kFloats, {"1"}));
  const Keys keys = on_tensor(
      {scales, required(per_axis("sizes", kInts, {kAxisLength})), axis_list(kAttribute),
       with(&Key::simpler, "linear", attribute_key("Resize", "mode")),
       attribute_key("Resize", "coordinate_transformation_mode", "coordinates"),
       attribute_key("Resize", "nearest_mode"), attribute_key("Resize", "cubic_coeff_a"),
       attribute_key("Resize", "exclude_outside"), attribute_key("Resize", "antialias"),
       attribute_key("Resize", "keep_aspect_ratio_policy", "policy"),
       per_axis("roi", kFloats, {"0", "1"}), attribute_key("Resize", "extrapolation_value"),
       with(&Key::is_feature, true, word("roi_type", kForm, {"float32", "float16", "float64"})),
       flag("empty_roi", kForm, "an empty tensor for roi")});
  return {{.name = "resize",
           .family = "resize",
           .op_type = "Resize",
           .keys = keys,
           .build = add_resize,
           .read_node = read_resize_lists,
           .observe = observe_resize,
           .simplify = simplify_resize,
           .vary = vary_extent,
           .twin = resize_as_tflite,
           .never_exported = {"coordinate_transformation_mode=tf_crop_and_resize",
                              "coordinate_transformation_mode=half_pixel_symmetric",
                              "keep_aspect_ratio_policy=not_larger",
                              "keep_aspect_ratio_policy=not_smaller", "nearest_mode=ceil", "axes",
                              "roi", "roi_type", "cubic_coeff_a=-1"}},
          {.name = "upsample",
           .family = "resize",
           .op_type = "Upsample",
           .is_deprecated = true,
           .keys = on_tensor({scales, word("mode", kAttribute, {"nearest", "linear"})}),
           .build = add_upsample,
           .read_node = read_resize_lists,
           .default_opset = [](ElementType) { return std::optional(9); },
           .form = {"upsample", ""},
           .observe = observe_resize,
           .simplify = simplify_extent,
           .vary = vary_extent}};
}

OperatorCases resize_cases() {
  OperatorCases cases{{resize_family()}, onnx_resize_stages(), resize_faults()};
  append(cases.stages, tflite_resize_stages());
  return cases;
}

}  // namespace opdiff
