#include "fuzz/ops/patterns.h"

#include "fuzz/ops/transpose/transpose.h"

namespace opdiff {
namespace {

using enum ElementType;

Shape small_shape(Draw& draw, int64_t rank) {
  // Equal lengths hide a misplaced axis from shape checks, so only the values can show it.
  if (draw.percent(25)) return Shape(rank, draw.between(2, rank > 3 ? 3 : 5));
  return draw.shape(rank, 400);
}

Stage draw_product(Draw& draw, const StageInput& input) {
  Stage stage(input.shape.size() == 2 && draw.percent(65) ? "gemm" : "matmul");
  stage.set("n", draw.percent(40) ? input.shape.back() : draw.between(1, 9));
  if (draw.percent(30)) stage.set("side", "right");
  if (stage.op == "matmul") return stage;
  if (draw.percent(30)) stage.set("transA", 1);
  if (draw.percent(40)) stage.set("transB", 1);
  if (input.opset < 11 || draw.percent(50)) stage.set("bias", 1);
  return stage;
}

Stage draw_reduction(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  Stage stage("reduce");
  stage.set("function", draw.pick({"sum", "mean", "max"}));
  Ints axes = draw.permutation(rank);
  axes.resize(rank > 2 && draw.percent(25) ? 2 : 1);
  if (input.opset >= 11 && draw.percent(25)) axes[0] -= rank;
  stage.set("axes", axes);
  if (rank > 1 && draw.percent(60)) stage.set("keepdims", draw.pick({0, 0, 1}));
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

// Adds stages until the chain has `length`, or a result has no axis or no element.
Spec extend_chain(Draw& draw, Chain chain, int64_t length,
                  const std::function<Stage(int64_t, const StageInput&)>& draw_at) {
  for (int64_t place = 0; place < length; ++place) {
    if (chain.rank() == 0 || element_count(chain.input().shape) == 0) break;
    Stage stage = draw_at(place, chain.input());
    if (place + 1 < length && draw.percent(25)) stage.set(draw.pick({"keep", "branch"}), 1);
    chain.add(stage);
  }
  return chain.spec();
}

}  // namespace

Chain start_chain(Draw& draw, Shape shape) {
  return {ElementType::kFloat32, static_cast<int>(draw.pick({11, 13, 14, 17, 18, 19, 21})),
          std::move(shape), true};
}

Chain start_tflite_chain(Draw& draw, Shape shape) {
  return {draw.percent(60) ? kInt8 : kFloat32, kNoOpset, std::move(shape), true};
}

Chain start_chain_for(Draw& draw, const PatternSubject& subject) {
  return start_chain(
      draw, small_shape(draw, subject.takes_images ? 4 : draw.pick({2, 2, 3, 3, 4, 4, 5})));
}

Stage draw_neighbour(Draw& draw, const StageInput& input) {
  const int64_t roll = draw.below(100);
  if (roll < 35 && input.shape.size() >= 2) return draw_product(draw, input);
  if (roll < 68 && !input.shape.empty() && element_count(input.shape) > 0) {
    return draw_reduction(draw, input);
  }
  if (roll >= 92 && input.type == ElementType::kFloat32) return draw_quantization(draw);
  Stage stage(roll < 84 ? "add" : "activate");
  if (stage.op == "activate") stage.set("function", draw.pick({"relu", "sigmoid", "tanh"}));
  if (stage.op == "add" && draw.percent(60)) stage.set("broadcast", 1);
  return stage;
}

Stage draw_tflite_neighbour(Draw& draw, const StageInput& input) {
  const int64_t roll = draw.below(100);
  if (roll < 25)
    return Stage(
        draw.pick({"tfl.logistic", "tfl.tanh", input.type == kInt8 ? "tfl.quantize" : "tfl.tanh"}));
  const bool is_product = roll < 60 && input.shape.size() >= 2;
  Stage stage(is_product ? "tfl.fully_connected" : draw.pick({"tfl.add", "tfl.sub", "tfl.mul"}));
  if (is_product) stage.set("n", draw.between(1, 9));
  stage.set_flag(is_product ? "bias" : "broadcast", draw.percent(60));
  stage.set_flag("per_channel", is_product && input.type == kInt8 && draw.percent(40));
  if (draw.percent(20))
    stage.set("fused_activation_function", draw.pick({"RELU", "RELU6", "RELU_N1_TO_1"}));
  return stage;
}

Spec draw_siblings(Draw& draw, Chain chain,
                   const std::function<Stage(Draw&, const StageInput&)>& reader) {
  if (draw.percent(40)) chain.add(draw_transpose(draw, chain.input()));
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    Stage stage = reader(draw, chain.input());
    stage.set("branch", 1);
    chain.add(stage);
  }
  return chain.end_with(reader(draw, chain.input()));
}

Spec draw_sandwich(Draw& draw, const PatternSubject& subject) {
  Chain chain = start_chain_for(draw, subject);
  const bool changes_layout = subject.takes_images && draw.percent(50);
  const Stage quantized = draw_quantization(draw);
  chain.add(changes_layout ? transpose_stage({0, 3, 1, 2}) : quantized);
  chain.add(subject.draw(draw, chain.input()));
  if (changes_layout) return chain.end_with(transpose_stage({0, 2, 3, 1}));
  return chain.end_with(draw.percent(80) ? quantized : draw_quantization(draw));
}

Spec draw_mixed_chain(Draw& draw, const PatternSubject& subject) {
  const Chain chain = start_chain_for(draw, subject);
  const int64_t length = draw.pick({2, 2, 2, 3, 3, 4, 5});
  const int64_t own_place = subject.takes_images ? 0 : draw.below(2);
  const int64_t arithmetic = draw.pick({0, 60, 100});
  return extend_chain(draw, chain, length, [&](int64_t place, const StageInput& input) {
    const bool again = subject.follows_itself && draw.percent(60);
    if (place == own_place) return subject.draw(draw, input);
    if (draw.percent(arithmetic)) return draw_neighbour(draw, input);
    return again ? subject.draw(draw, input) : draw_transpose(draw, input);
  });
}

Spec draw_tflite_mixed_chain(Draw& draw, const PatternSubject& subject) {
  const Chain chain =
      start_tflite_chain(draw, draw.shape(subject.takes_images ? 4 : draw.between(2, 4), 400));
  const int64_t length = draw.between(2, 4);
  const int64_t own_place = subject.takes_images ? 0 : draw.below(2);
  return with_drawn_io(
      draw, extend_chain(draw, chain, length, [&](int64_t place, const StageInput& input) {
        if (place == own_place) return subject.draw(draw, input);
        if (draw.percent(65)) return draw_tflite_neighbour(draw, input);
        return subject.follows_itself ? subject.draw(draw, input)
                                      : draw_tflite_transpose(draw, input);
      }));
}

Spec draw_common_pattern(Draw& draw, const PatternSubject& subject) {
  if (draw.percent(10)) return draw_siblings(draw, start_chain_for(draw, subject), subject.draw);
  return draw.below(100) < 8 ? draw_sandwich(draw, subject) : draw_mixed_chain(draw, subject);
}

Spec with_drawn_io(Draw& draw, Spec spec) {
  if (spec.type() == kInt8 && draw.percent(25)) spec.common.set("io", "float32");
  return spec;
}

}  // namespace opdiff
