#pragma once

#include "fuzz/case/tflite_builder.h"

// What the stages that stand beside an operator under test share, with each other and with it.
namespace opdiff {

// Each throws unless the case has data that such a stage takes.
void require_common_type(const Builder& builder);
void require_float_arithmetic(const Builder& builder);
void require_elements(const TfliteBuilder& builder, const std::string& x);

// The key fused_activation_function. The first choice is the default.
Key fused_activation_key(const Words& choices = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"});

// The key abs, which puts an ABS before a function of positive numbers.
Key abs_key();
// The key requantize, and the declaration that it chooses: that of `x`, or one of its own.
Key requantize_key();
Declaration result_quantization(const TfliteBuilder& builder, const Stage& stage,
                                const std::string& x);

// For StageKind::follow_length: an axis of the key `stack` that matched the input's stays so.
void follow_stack_length(Stage& stage, size_t axis, int64_t before, int64_t length);
// For StageKind::drop_axis, of a stage with `axes` and `keepdims`.
int64_t drop_reduced_axis(Stage& stage, int64_t axis, int64_t rank);

// From a recurrent node's [t, directions, batch, hidden] to [t, batch, directions x hidden].
std::string add_merge(Builder& builder, const std::string& y);
// LOGISTIC or TANH, with the quantisation that those must have.
std::string add_activation(TfliteBuilder& builder, std::string_view op, const std::string& x);

// The constants of a FULLY_CONNECTED.
struct Dense {
  // `matrix` lies in ±range. `bias` may be empty.
  Dense(TfliteBuilder& builder, const Stage& stage, const Tensor& matrix, double range,
        const Tensor& bias, const Declaration& input);

  std::string weights;
  std::string biases;
};

}  // namespace opdiff
