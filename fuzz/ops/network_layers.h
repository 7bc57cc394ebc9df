#pragma once

#include "fuzz/ops/registry.h"

// What the cases of ONNX's convolutions, poolings, normalisations and paddings share.
namespace opdiff {

// Calls `draw_case` until it returns a valid case. It may throw an Error in place of an invalid
// one.
Spec draw_until_valid(Draw& draw, const std::function<Spec(Draw&)>& draw_case);

// A batch of images with one to three spatial axes.
Shape draw_images(Draw& draw, int64_t elements);
// Any tensor of rank 1 to 5.
Shape draw_rows(Draw& draw, int64_t elements);

// How the case of one operator on floats is drawn.
struct LayerDrawer {
  DrawStage draw_stage;
  Shape (*draw_shape)(Draw& draw, int64_t elements) = draw_images;
  int since = 1;  // the first opset to draw

  Spec operator()(Draw& draw) const;
};

// Adds the stage, and the ONNX cases of its family. `group` is the word of `--op` that takes it.
void add_layer(OperatorCases& cases, StageKind kind, std::string_view group, size_t weight,
               std::function<Spec(Draw&)> draw_case);

// The keys of the operator's attributes, without those of `left_out`. An integer attribute is a
// switch unless `numbers` names it.
Keys layer_keys(std::string_view op_type, const Words& numbers = {}, const Words& left_out = {});
// The key of that name, which must be there.
Key& key_in(Keys& keys, std::string_view name);

// A float tensor with `change` applied to each element.
Tensor with_each(const Tensor& tensor, const std::function<double(double)>& change);

// The stages that fusion patterns are made of. Each is drawn for its input, but may not fit it.
Stage draw_conv(Draw& draw, const StageInput& input);
Stage draw_conv_transpose(Draw& draw, const StageInput& input);
Stage draw_max_pool(Draw& draw, const StageInput& input);
Stage draw_average_pool(Draw& draw, const StageInput& input);
Stage draw_lp_pool(Draw& draw, const StageInput& input);
Stage draw_batch_norm(Draw& draw, const StageInput& input);
Stage draw_instance_norm(Draw& draw, const StageInput& input);
Stage draw_layer_norm(Draw& draw, const StageInput& input);
Stage draw_onnx_pad(Draw& draw, const StageInput& input);

}  // namespace opdiff
