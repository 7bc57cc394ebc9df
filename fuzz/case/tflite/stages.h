#pragma once

#include "fuzz/case/tflite_builder.h"

// Each adds one stage that reads the value `x`, and returns the value that the next one reads.
namespace opdiff {

std::string add_stage(TfliteBuilder& builder, const Stage& stage, const std::string& x);
std::string add_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x);
std::string add_basic_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x);
std::string add_gru(TfliteBuilder& builder, const Stage& stage, const std::string& x);

// The constants of a FULLY_CONNECTED.
struct Dense {
  // `matrix` lies in ±range. `bias` may be empty.
  Dense(TfliteBuilder& builder, const Stage& stage, const Tensor& matrix, double range,
        const Tensor& bias, const Declaration& input);

  std::string weights;
  std::string biases;
};

// LOGISTIC or TANH, with the quantisation that those must have.
std::string add_activation(TfliteBuilder& builder, std::string_view op, const std::string& x);

// Arithmetic takes float32 or int8 data with ordinary values.
void require_arithmetic(const TfliteBuilder& builder);

}  // namespace opdiff
