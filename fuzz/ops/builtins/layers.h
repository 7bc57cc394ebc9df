#pragma once

#include "fuzz/case/traits.h"
#include "fuzz/ops/builtins/builtins.h"

// What the stages of TFLite's convolutions, poolings, matrix products and SVDF share.
namespace opdiff {

// Adds the weights and the bias of a layer, as the keys of layer_parameter_keys ask.
struct LayerParameters {
  struct Form {
    Shape shape;  // of the weights
    int64_t channel_axis = 0;
    bool needs_bias = false;  // the runtimes want one, so it is zeros unless the stage has one
    bool may_be_fed = true;   // params=input makes them inputs of the model
  };

  LayerParameters(TfliteBuilder& builder, const Stage& stage, const std::string& x,
                  const Form& form);

  std::string weights;
  std::string bias;
  Attributes options;  // the stage's attributes, and any that its bias needs
};

// `weight_types` are the choices of the key `weights`.
Keys layer_parameter_keys(const Words& weight_types);
Key weights_key(const Words& weight_types);
void read_layer_parameters(const Tensor& x, const Tensor& weights, const Tensor* bias,
                           Stage& stage);
// Draws the keys of layer_parameter_keys, and the fused activation.
void draw_layer_parameters(Draw& draw, ElementType type, Stage& stage);

// The keys of the strides, the padding and the fused activation, after `own`.
Keys window_keys(Keys own);
// Adds the options that those keys stand for, and that are not attributes of the same name.
Attributes with_window_options(Attributes options, const Stage& stage);
void read_window(const Node& node, Stage& stage);
// Draws the input's shape, the strides and the padding.
void draw_window(Draw& draw, Stage& stage);
int64_t draw_kernel_length(Draw& draw);
void observe_window(const Observer& observer, const Stage& stage, int64_t height, int64_t width);

}  // namespace opdiff
