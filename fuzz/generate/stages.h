#pragma once

#include "fuzz/generate/draw.h"
#include "reference_ops/ops/slice/slice.h"

// Each draws the settings of one stage that is valid for an input of the given shape.
namespace opdiff {

struct StageInput {
  ElementType type;
  int opset;
  Shape shape;
  // Only what exporters commonly write. Patterns ask for this, to get past refusals.
  bool plain = false;
};

// `setting.shape` is [t, batch, input], whatever layout is drawn.
Stage draw_recurrent(Draw& draw, std::string_view op, const StageInput& setting, int64_t hidden);
Stage draw_slice(Draw& draw, const StageInput& setting);
Stage draw_transpose(Draw& draw, const StageInput& setting);
Stage draw_resize(Draw& draw, const StageInput& setting);
Stage draw_upsample(Draw& draw, const StageInput& setting);
// Arithmetic that optimisers fuse with, or move other operators across.
Stage draw_neighbour(Draw& draw, const StageInput& setting);
Stage draw_quantization(Draw& draw);

// `narrow` keeps it within int32.
SliceRange draw_range(Draw& draw, int64_t length, bool has_steps, bool narrow, bool plain);

Stage draw_tflite_lstm(Draw& draw, const StageInput& setting, int64_t hidden);
Stage draw_tflite_gru(Draw& draw, const StageInput& setting, int64_t hidden);
Stage draw_tflite_slice(Draw& draw, const StageInput& setting);
Stage draw_tflite_resize(Draw& draw, const StageInput& setting);
Stage draw_tflite_neighbour(Draw& draw, const StageInput& setting);

}  // namespace opdiff
