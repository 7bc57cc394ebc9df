#pragma once

#include "fuzz/ops/fusion/fusion.h"

// A pattern is a list of places, each of which a case fills with one of several stages.
namespace opdiff::fusion {

using StepDrawer = std::function<Stage(Draw&, const StageInput&)>;

// One place of a pattern.
struct Step {
  int64_t percent;  // of the cases that have it
  std::vector<StepDrawer> choices;
};

struct Pattern {
  int64_t weight;
  Shape (*draw_shape)(Draw& draw);
  std::vector<Step> steps;
  bool is_quantized = false;  // each operand and result goes through Quantize and Dequantize
};

// A chain of at least two stages, after one of the patterns.
Spec draw_from_patterns(Draw& draw, const std::vector<Pattern>& patterns,
                        Chain (*start)(Draw&, Shape));

Shape draw_pattern_rows(Draw& draw);
Shape draw_channels_last(Draw& draw);
// One of these stages, without keys.
StepDrawer named(const Words& names);

}  // namespace opdiff::fusion
