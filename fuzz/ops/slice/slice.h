#pragma once

#include "fuzz/case/builder.h"
#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/family.h"
#include "reference_ops/ops/slice/slice.h"

namespace opdiff {

// x[start:end] along one axis, as exporters write it.
std::string add_range(Builder& builder, const std::string& x, int64_t axis, int64_t start,
                      int64_t end);

Stage draw_slice(Draw& draw, const StageInput& input);
Stage draw_tflite_slice(Draw& draw, const StageInput& input);

// The parts of slice_cases().
Family slice_family();
StageKind onnx_slice_stage();
std::vector<StageKind> tflite_slice_stages();
Hypotheses slice_faults();

constexpr std::array<std::string_view, 5> kMaskKeys{"begin_mask", "end_mask", "ellipsis_mask",
                                                    "new_axis_mask", "shrink_axis_mask"};

// Records what is unusual about a start or an end on an axis of this length.
void observe_index(const Observer& observer, std::string_view what, int64_t index, int64_t length);

}  // namespace opdiff
