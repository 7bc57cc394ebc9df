#include <algorithm>

#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Past this many steps, an unbounded gate overflows, and nothing can be judged.
constexpr int64_t kStepsForAnyGate = 4;

std::string draw_function(Draw& draw, bool is_gate, bool may_grow) {
  if (may_grow)
    return std::string(all_activations()[draw.below(std::ssize(all_activations()))].name);
  return is_gate ? draw.pick({"Sigmoid", "HardSigmoid"})
                 : draw.pick({"Tanh", "Sigmoid", "Softsign", "HardSigmoid", "ScaledTanh"});
}

void draw_parameters(Draw& draw, const Strings& names, Stage& stage) {
  Floats alphas;
  Floats betas;
  for (const std::string& name : names) {
    const int count = activation_named(name).parameters;
    if (count >= 1) alphas.push_back(draw.pick({0.125F, 0.3F, 0.4F, 0.6F, 0.75F, 0.9F}));
    if (count == 2) betas.push_back(draw.pick({0.25F, 0.35F, 0.45F, 0.7F}));
  }
  const bool needed = contains(names, "ScaledTanh");
  if (!alphas.empty() && (needed || draw.percent(70))) stage.set("activation_alpha", alphas);
  if (!betas.empty() && (needed || draw.percent(70))) stage.set("activation_beta", betas);
}

void draw_activations(Draw& draw, const StageInput& input, Stage& stage) {
  Strings names = default_activations(stage);
  const size_t per_direction = names.size();
  const bool both = stage.text("direction") == "bidirectional";
  if (both) append(names, default_activations(stage));
  const bool may_grow = input.shape[0] <= kStepsForAnyGate && !input.plain;
  const int64_t style = input.plain ? 0 : draw.below(5);
  for (size_t i = 0; style > 0 && i < names.size(); ++i) {
    const bool is_gate = i % per_direction == 0 && stage.op != "rnn";
    if (style == 1 && may_grow) {
      names[i] = draw.pick({"Sigmoid", "Tanh", "Relu"});  // what every backend must have
    } else if (draw.percent(style == 4 ? 90 : 45)) {
      names[i] = draw_function(draw, is_gate, may_grow);
    }
  }
  if (both && draw.percent(35))
    std::copy_n(names.begin(), per_direction, names.begin() + std::ssize(names) / 2);
  stage.set("activations", names);
  draw_parameters(draw, names, stage);
}

void draw_lengths(Draw& draw, const StageInput& input, Stage& stage) {
  const int64_t steps = input.shape[0];
  const bool all_full = draw.percent(15);
  const int64_t shortest = draw.percent(25) ? 0 : std::min<int64_t>(steps, 1);
  Ints lengths(std::clamp<int64_t>(input.shape[1], 1, 7));
  for (int64_t& length : lengths) length = all_full ? steps : draw.between(shortest, steps);
  stage.set("lens", lengths);
}

void draw_outputs(Draw& draw, const StageInput& input, Stage& stage) {
  const Strings all = stage.op == "lstm" ? Strings{"y", "h", "c"} : Strings{"y", "h"};
  // Without Y, steps are judged only through a twin, and that costs a second run.
  const int64_t subset = draw.between(1, (1 << all.size()) - 1) | (input.opset < 3 ? 2 : 0);
  Strings wanted;
  for (size_t k = 0; k < all.size(); ++k) {
    if ((subset >> k & 1) != 0) wanted.push_back(all[k]);
  }
  if (wanted != all) stage.set("outputs", wanted);
}

}  // namespace

Stage draw_recurrent(Draw& draw, std::string_view op, const StageInput& input, int64_t hidden) {
  Stage stage(op);
  stage.set("hidden", hidden);
  if (draw.feature()) {
    stage.set("direction", draw.pick({"forward", "reverse", "reverse", "bidirectional",
                                      "bidirectional", "bidirectional"}));
  }
  if (draw.percent(60)) stage.set("bias", 1);
  if (draw.percent(50)) stage.set("h0", 1);
  if (op == "lstm" && draw.percent(50)) stage.set("c0", 1);
  if (op == "gru" && input.opset >= 3 && draw.percent(60)) {
    stage.set("linear_before_reset", draw.percent(3) && !input.plain ? 2 : draw.pick({0, 1, 1, 1}));
  }
  if (draw.feature()) draw_activations(draw, input, stage);
  if (input.plain ? draw.rare_feature() : draw.feature()) draw_lengths(draw, input, stage);
  if (input.plain) return stage;
  if (input.opset >= 14 && draw.feature()) stage.set("layout", draw.pick({0, 1}));
  if (op == "lstm" && draw.feature()) stage.set("peepholes", 1);
  if (op == "lstm" && draw.feature()) stage.set("input_forget", draw.pick({0, 1, 1}));
  if (draw.feature()) stage.set("clip", draw.pick({0.25F, 0.5F, 0.5F, 0.8F, 1.0F, 3.0F}));
  if (draw.feature()) draw_outputs(draw, input, stage);
  if (draw.rare_feature()) stage.set("pad", 1);
  if (draw.rare_feature() && !stage.has("activations"))
    stage.set("gain", draw.pick({0.25F, 3.0F, 8.0F}));
  return stage;
}

}  // namespace opdiff
