#pragma once

#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/chain.h"

namespace opdiff {

Stage transpose_stage(const Ints& perm);
Stage draw_transpose(Draw& draw, const StageInput& input);
Stage draw_tflite_transpose(Draw& draw, const StageInput& input);

Hypotheses transpose_faults();

}  // namespace opdiff
