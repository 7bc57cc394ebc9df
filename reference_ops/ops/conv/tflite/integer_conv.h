#pragma once

#include "reference_ops/ops/conv/tflite/image_window.h"
#include "reference_ops/ops/matmul/tflite/weighted_layer.h"

namespace opdiff::tfl {

// The exact sums of a convolution on quantised images. Each function gives them pixel by pixel.
struct IntegerConv {
  Shape input;
  Shape result;
  ImageWindow window;
  bool is_transposed = false;  // the window then moves over the result, and not over the input
  int64_t groups = 1;
  bool is_plain = false;  // uses no vector kernel

  // The weights are [channels of the result, height, width, channels of a group].
  void dense_sums(const Steps& x, const Steps& weights, const RowOfSums& take) const;
  // The weights are [1, height, width, channels of the result].
  void depthwise_sums(const Steps& x, const Steps& weights, const RowOfSums& take) const;
};

}  // namespace opdiff::tfl
