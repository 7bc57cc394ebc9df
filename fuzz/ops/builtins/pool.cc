#include "fuzz/ops/builtins/layers.h"

namespace opdiff {
namespace {

std::string add_tflite_pool(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers(builder, x);
  Attributes options = with_window_options(attributes_of(stage), stage);
  for (const char* key : {"filter_height", "filter_width"})
    options.emplace(key, stage.integer(key));
  return builder.move(builtin_of(stage), {x}, options);
}

void draw_tflite_pool(Draw& draw, ElementType /*type*/, Stage& stage) {
  draw_window(draw, stage);
  const Shape shape = stage.ints("shape");
  const bool is_global = draw.percent(10);
  // A window that is longer than the image has padding at both ends, which kernels get wrong.
  const int64_t height = is_global          ? shape[1]
                         : draw.percent(15) ? shape[1] + draw.between(1, 3)
                                            : draw_kernel_length(draw);
  const int64_t width = is_global ? shape[2] : draw.percent(60) ? height : draw_kernel_length(draw);
  if (height > 1) stage.set("filter_height", height);
  if (width > 1) stage.set("filter_width", width);
  draw_fused_activation(draw, stage);
}

StageKind tflite_pool_stage(std::string_view function, std::string_view op_type) {
  return {.name = fmt::format("tfl.{}_pool_2d", function),
          .family = "pool",
          .op_type = op_type,
          .keys = window_keys({count_key("filter_height", KeyRole::kAttribute),
                               count_key("filter_width", KeyRole::kAttribute)}),
          .build = add_tflite_pool,
          .draw = draw_tflite_pool,
          .read_node = [](const NodeWithValues& source,
                          Stage& stage) { read_window(source.node, stage); },
          .form = {"function", function},
          .observe =
              [](const Observer& observer, const Stage& stage, const Shape& /*in*/,
                 const Shape& /*out*/) {
                observe_window(observer, stage, stage.integer("filter_height"),
                               stage.integer("filter_width"));
              },
          .has_fixed_rank = true};
}

}  // namespace

OperatorCases tflite_pool_cases() {
  OperatorCases cases{.stages = {tflite_pool_stage("average", "tfl.AVERAGE_POOL_2D"),
                                 tflite_pool_stage("max", "tfl.MAX_POOL_2D"),
                                 tflite_pool_stage("l2", "tfl.L2_POOL_2D")}};
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff
