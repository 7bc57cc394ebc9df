#pragma once

#include "fuzz/generate/chain.h"

namespace opdiff {

// A case of one stage that only moves data, in any type up to `newest` and in one of `ranks`.
Spec draw_movement_case(Draw& draw, DrawStage draw_stage, ElementType newest, const Ints& ranks);
Spec draw_tflite_movement_case(Draw& draw, DrawStage draw_stage, const Ints& ranks);

}  // namespace opdiff
