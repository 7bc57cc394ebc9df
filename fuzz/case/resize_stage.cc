#include "fuzz/case/stages.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

Tensor float_list(const Floats& values, ElementType type = ElementType::kFloat32) {
  return Tensor::from_reals(type, {std::ssize(values)}, {values.begin(), values.end()});
}

void check_data(const Builder& builder, const Stage& stage) {
  if (stage.text("mode", "nearest") != "nearest" && info(builder.spec().type()).is_float()) {
    require_ordinary_values(builder);
  }
}

// What the reference reads leniently, but backends may rightly refuse.
void check_attributes(const Builder& builder, const Stage& stage) {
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

}  // namespace

std::string add_resize(Builder& builder, const Stage& stage, const std::string& x) {
  check_data(builder, stage);
  check_attributes(builder, stage);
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
  check_data(builder, stage);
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

}  // namespace opdiff
