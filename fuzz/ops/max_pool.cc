#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/window.h"

namespace opdiff {
namespace {

std::string add_max_pool(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_ordinary_values();
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  const bool has_indices = stage.has("indices");
  const Strings outputs = builder.add(Node{"MaxPool",
                                           {x},
                                           has_indices ? Strings{"Y", "Y_indices"} : Strings{"Y"},
                                           attributes_of(stage)});
  check_pool_geometry(builder, stage, builder.shape(x), builder.shape(outputs[0]));
  if (has_indices) builder.output(outputs[1]);
  return outputs[0];
}

Spec draw_max_pool_case(Draw& draw) {
  using enum ElementType;
  if (draw.percent(85)) return LayerDrawer{draw_max_pool}(draw);
  return draw_until_valid(draw, [](Draw& again) {
    const ElementType type = again.pick({kInt8, kUint8});
    const int opset = again.opset(12);
    Chain chain(type, opset, draw_images(again, 2500), false);
    Spec spec = chain.end_with(draw_max_pool(again, chain.input()));
    if (again.percent(50)) spec.common.set("values", again.pick({"grid", "large", "negative"}));
    return spec;
  });
}

}  // namespace

Stage draw_max_pool(Draw& draw, const StageInput& input) {
  Stage stage("maxpool");
  draw_kernel(draw, input, {.dilations_since = 10}, stage);
  if (input.opset >= 10 && !stage.has("auto_pad") && draw.percent(45))
    stage.set("ceil_mode", draw.pick({0, 1, 1, 1}));
  stage.set_flag("indices", input.opset >= 8 && (input.plain ? draw.percent(10) : draw.feature()));
  if (stage.has("indices") && draw.percent(40)) stage.set("storage_order", 1);
  return stage;
}

OperatorCases max_pool_cases() {
  using namespace key_parts;
  Keys keys = layer_keys("MaxPool");
  keys.push_back(flag("indices", kOperand, "the output Indices"));
  OperatorCases cases{.families = {{.name = "pool",
                                    .weight = 7,
                                    .onnx = onnx_generator(draw_max_pool_case),
                                    .tflite = builtin_family("pool").tflite,
                                    .depends_on_profile = true}},
                      .stages = {{.name = "maxpool",
                                  .family = "pool",
                                  .op_type = "MaxPool",
                                  .keys = on_tensor(keys),
                                  .build = add_max_pool,
                                  .read_node =
                                      [](const NodeWithValues& source, Stage& stage) {
                                        stage.set_flag("indices", source.node.has_output(1));
                                      },
                                  .observe = observe_kernel,
                                  .vary = vary_kernel,
                                  .follow_length = shorten_kernel,
                                  .is_exported = is_exported_kernel}}};
  add_kernel_faults(cases.faults, {"MaxPool"});
  add_common_faults(cases.faults, "MaxPool");
  add_forced(cases.faults, {"MaxPool"}, "ceil_mode", int64_t{1});
  return cases;
}

}  // namespace opdiff
