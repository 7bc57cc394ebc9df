#include "fuzz/ops/recurrent/recurrent.h"

namespace opdiff {
namespace {

// Only in TFLite does an LSTM's state live from call to call, and a layer's outputs differ in
// layout.
bool means_the_same_in_both(const StageInCase& own) {
  const Stage& stage = own.stage();
  return !stage.has("branch") &&
         (stage.kind().family != "lstm" || own.spec.common.integer("calls") == 1);
}

Twin tflite_layer_for(const Stage& stage) {
  Stage other(std::string(kTflitePrefix) + stage.op);
  if (!stage.batch_first()) other.set("time_major", 1);
  if (stage.op == "gru") {
    if (stage.text("linear_before_reset", "0") != "0") other.set("reset_after", 1);
    const bool fits =
        copy_keys(stage, other, {"hidden", "layers", "bias", "h0", "gain", "outputs", "state"},
                  {"layout", "linear_before_reset", "pad"});
    // A batch-first state is drawn in another shape.
    return fits && stage.text("state", "stacked") == "stacked" &&
                   !(stage.has("h0") && stage.batch_first())
               ? Twin({other})
               : Twin();
  }
  if (stage.text("input_forget") == "1") other.set("cifg", 1);
  if (stage.text("direction") == "reverse") other.set("backwards", 1);
  if (stage.text("direction") == "bidirectional") {
    other.set("operator", "bidirectional");
    other.set("merge_outputs", 1);
  }
  return copy_keys(stage, other, {"hidden", "bias", "peepholes", "gain"},
                   {"layout", "direction", "input_forget", "pad"})
             ? Twin({other})
             : Twin();
}

}  // namespace

Twin recurrent_as_tflite(const StageInCase& own) {
  const Stage& stage = own.stage();
  const bool is_merged =
      own.is_last() || (own.spec.stages[own.index + 1].op == "merge" && !stage.batch_first());
  return is_merged && means_the_same_in_both(own) ? tflite_layer_for(stage) : std::nullopt;
}

Twin recurrent_as_onnx(const StageInCase& own) {
  const Stage& stage = own.stage();
  Stage other(without_prefix(stage.op));
  if (stage.batch_first()) other.set("layout", 1);
  if (stage.has("reset_after")) other.set("linear_before_reset", 1);
  if (stage.has("cifg")) other.set("input_forget", 1);
  if (stage.has("backwards")) other.set("direction", "reverse");
  if (stage.text("operator") == "bidirectional") other.set("direction", "bidirectional");
  const bool fits =
      copy_keys(stage, other,
                {"hidden", "layers", "bias", "h0", "peepholes", "gain", "outputs", "state", "keep"},
                {"time_major", "reset_after", "form", "split", "cifg", "backwards", "operator",
                 "merge_outputs"});
  if (!fits || !means_the_same_in_both(own) || stage.is_one_step() ||
      (stage.batch_first() && (stage.has("h0") || !own.is_last())))
    return std::nullopt;
  return own.is_last() ? Stages{other} : Stages{other, Stage("merge")};
}

}  // namespace opdiff
