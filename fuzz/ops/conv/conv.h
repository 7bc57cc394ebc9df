#pragma once

#include "fuzz/case/as_line.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/window.h"

// What the stages of ONNX's convolutions share.
namespace opdiff {

// A stage with the operator's attributes, `filters`, `implicit_kernel` and the keys `own`.
StageKind convolution_stage(std::string_view op_type, Keys own, BuildStage<Builder> build,
                            decltype(StageKind::read_node) read_node);

// The shape of a forward convolution's weights. Throws unless the stage fits its input.
Shape filters_shape(const Stage& stage, const Shape& in);
// Adds the node of a forward convolution.
std::string add_convolution(Builder& builder, const Stage& stage, Strings inputs);
// Sets the keys that follow from the weights of a forward convolution.
void read_filters(const Node& node, const Tensor& weights, Stage& stage);
// Draws `group`, `filters` and `implicit_kernel`, for a stage that has its kernel.
void draw_filters(Draw& draw, const StageInput& input, Stage& stage);

void add_quantized_convolutions(OperatorCases& cases);
Hypotheses convolution_faults();

}  // namespace opdiff
