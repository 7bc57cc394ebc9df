#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/translate/translate.h"

namespace opdiff {
namespace {

std::string add_tflite_concat(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  Declaration skip = result_quantization(builder, stage, x);
  skip.shape = builder.shape(x);
  return builder.move("CONCATENATION", {x, builder.data_like("skip", skip)}, attributes_of(stage));
}

void draw_tflite_concat(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  const int64_t axis = draw.below(std::ssize(stage.ints("shape")));
  if (axis != 0) stage.set("axis", axis);
  stage.set_flag("requantize", type == ElementType::kUint8 && draw.percent(80));
}

std::string add_merge_stage(Builder& builder, const Stage& /*stage*/, const std::string& x) {
  require_common_type(builder);
  return add_merge(builder, x);
}

// A TFLite layer gives its result merged, so nothing takes this stage's place after one.
Twin merge_as_tflite(const StageInCase& own) {
  return own.index > 0 && own.spec.stages[own.index - 1].reads_sequence() ? Twin(Stages{})
                                                                          : std::nullopt;
}

}  // namespace

std::string add_merge(Builder& builder, const std::string& y) {
  const Shape shape = builder.shape(y);
  OPDIFF_REQUIRE(shape.size() == 4, "its input must have rank 4, but has shape {}", to_text(shape));
  if (shape[1] == 1) return builder.add_with_axes("Squeeze", y, {1}, 13);
  OPDIFF_REQUIRE(shape[3] > 0 && shape[1] > 0, "it needs a direction and a hidden unit");
  const std::string batch_major = builder.add("Transpose", {y}, {{"perm", Ints{0, 2, 1, 3}}});
  return builder.add(
      "Reshape",
      {batch_major, builder.constant("shape", Tensor::list({0, 0, shape[1] * shape[3]}))});
}

OperatorCases layout_cases() {
  using namespace key_parts;
  const auto axis = [](KeyRole role) { return axis_numbers({"axis", kInt, role, {}, "0"}); };
  return {.stages = {{.name = "merge",
                      .keys = on_tensor({}),
                      .build = add_merge_stage,
                      .has_fixed_rank = true,
                      .twin = merge_as_tflite},
                     {.name = "tfl.concat",
                      .op_type = "tfl.CONCATENATION",
                      .keys = on_tensor({axis(kAttribute), requantize_key()}),
                      .build = add_tflite_concat,
                      .draw = draw_tflite_concat,
                      .reads_nodes = false,
                      .twin = [](const StageInCase& own) {
                        return twin_named("concat", own.stage(), {"axis"});
                      }}}};
}

}  // namespace opdiff
