#pragma once

#include "fuzz/ops/registry.h"

// The family `fusion`: what optimisers rewrite, and near misses of it, which they must leave alone.
namespace opdiff::fusion {

// A stage of this family. Its keys come after `shape`.
StageKind fusion_stage(std::string_view name, Keys keys, decltype(StageKind::build) build);
// Throws unless the stage reads floats, in an opset whose operators all take their settings alike.
void require_fusable(const Builder& builder, const std::string& x);

// Ends some cases with one more node, since some matchers leave the model's last node alone.
Spec with_drawn_reader(Draw& draw, Spec spec);

// The functions that exporters write as several nodes. A TFLite input gets the stage of TFLite.
std::vector<StageKind> activation_formula_stages();
std::vector<StageKind> norm_formula_stages();
StageKind attention_formula_stage();
Stage draw_activation_formula(Draw& draw, const StageInput& input);
Stage draw_norm_formula(Draw& draw, const StageInput& input);
Stage draw_attention_formula(Draw& draw, const StageInput& input);
// An input for attention: batch, queries and features.
Shape draw_sequences(Draw& draw);

// The small steps that optimisers fold into their neighbours, or take out.
std::vector<StageKind> step_stages();
Stage draw_arithmetic(Draw& draw, const StageInput& input, const Words& functions, int64_t axis);
Stage draw_clamp(Draw& draw, const StageInput& input);
Stage draw_casts(Draw& draw, const StageInput& input);
Stage draw_regroup(Draw& draw, const StageInput& input, const Words& functions);

// Chains of those stages, and of other families' stages.
Spec draw_onnx_pattern(Draw& draw);
Spec draw_tflite_pattern(Draw& draw);

}  // namespace opdiff::fusion
