#pragma once

#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/family.h"
#include "fuzz/translate/translate.h"

// The parts of resize_cases().
namespace opdiff {

Family resize_family();
std::vector<StageKind> onnx_resize_stages();
std::vector<StageKind> tflite_resize_stages();
Hypotheses resize_faults();

Stage draw_resize(Draw& draw, const StageInput& input);
Stage draw_upsample(Draw& draw, const StageInput& input);
Stage draw_tflite_resize(Draw& draw, const StageInput& input);

Twin resize_as_tflite(const StageInCase& own);
Twin resize_as_onnx(const StageInCase& own);

}  // namespace opdiff
