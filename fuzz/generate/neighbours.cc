#include "fuzz/generate/stages.h"

namespace opdiff {
namespace {

Stage draw_product(Draw& draw, const StageInput& setting) {
  Stage stage(setting.shape.size() == 2 && draw.percent(65) ? "gemm" : "matmul");
  stage.set("n", draw.percent(40) ? setting.shape.back() : draw.between(1, 9));
  if (draw.percent(30)) stage.set("side", "right");
  if (stage.op == "matmul") return stage;
  if (draw.percent(30)) stage.set("transA", 1);
  if (draw.percent(40)) stage.set("transB", 1);
  if (setting.opset < 11 || draw.percent(50)) stage.set("bias", 1);
  return stage;
}

Stage draw_reduction(Draw& draw, const StageInput& setting) {
  const int64_t rank = std::ssize(setting.shape);
  Stage stage("reduce");
  stage.set("function", draw.pick({"sum", "mean", "max"}));
  Ints axes = draw.permutation(rank);
  axes.resize(rank > 2 && draw.percent(25) ? 2 : 1);
  if (setting.opset >= 11 && draw.percent(25)) axes[0] -= rank;
  stage.set("axes", axes);
  if (rank > 1 && draw.percent(60)) stage.set("keepdims", draw.pick({0, 0, 1}));
  return stage;
}

}  // namespace

Stage draw_neighbour(Draw& draw, const StageInput& setting) {
  const int64_t roll = draw.below(100);
  if (roll < 35 && setting.shape.size() >= 2) return draw_product(draw, setting);
  if (roll < 68 && !setting.shape.empty() && element_count(setting.shape) > 0) {
    return draw_reduction(draw, setting);
  }
  if (roll >= 92 && setting.type == ElementType::kFloat32) return draw_quantization(draw);
  Stage stage(roll < 84 ? "add" : "activate");
  if (stage.op == "activate") stage.set("function", draw.pick({"relu", "sigmoid", "tanh"}));
  if (stage.op == "add" && draw.percent(60)) stage.set("broadcast", 1);
  return stage;
}

Stage draw_quantization(Draw& draw) {
  Stage stage("qdq");
  stage.set("scale", draw.pick({0.03125F, 0.017F, 0.1F, 0.25F}));
  const bool is_unsigned = draw.percent(50);
  if (is_unsigned) stage.set("to", "uint8");
  const int64_t zero_point = draw.pick({0, 0, -9, 14}) + (is_unsigned ? 128 : 0);
  if (zero_point != 0) stage.set("zero_point", zero_point);
  return stage;
}

}  // namespace opdiff
