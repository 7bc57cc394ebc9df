#pragma once

#include "fuzz/generate/chain.h"

// Graph patterns that any family can draw around its operator.
namespace opdiff {

// The operator that a pattern is drawn around.
struct PatternSubject {
  DrawStage draw;
  bool takes_images = false;    // it needs rank 4, and so comes first in a chain
  bool follows_itself = false;  // optimisers merge two of them in a row
};

// A chain of float32 data in an opset that exporters write, or of float32 or int8 data in TFLite.
Chain start_chain(Draw& draw, Shape shape);
Chain start_tflite_chain(Draw& draw, Shape shape);
Chain start_chain_for(Draw& draw, const PatternSubject& subject);

// Arithmetic that optimisers fuse with other operators, or move them across.
Stage draw_neighbour(Draw& draw, const StageInput& input);
Stage draw_tflite_neighbour(Draw& draw, const StageInput& input);

// Several readers of one tensor, as where a model splits a state or feeds several heads.
Spec draw_siblings(Draw& draw, Chain chain,
                   const std::function<Stage(Draw&, const StageInput&)>& reader);
// The operator between Quantize pairs or, if it takes images, between changes of layout.
Spec draw_sandwich(Draw& draw, const PatternSubject& subject);
// The operator among Transposes and arithmetic.
Spec draw_mixed_chain(Draw& draw, const PatternSubject& subject);
Spec draw_tflite_mixed_chain(Draw& draw, const PatternSubject& subject);
// One of the ONNX patterns above.
Spec draw_common_pattern(Draw& draw, const PatternSubject& subject);

// Gives some int8 cases float32 inputs and outputs, as the converter does by default.
Spec with_drawn_io(Draw& draw, Spec spec);

}  // namespace opdiff
