#pragma once

#include "reference_ops/numerics/contraction/contraction.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

// How a kernel moves along one spatial axis.
struct ConvAxis {
  int64_t length;  // of the input
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_begin;
  int64_t pad_end;
  int64_t outputs = 0;

  [[nodiscard]] int64_t span() const { return (kernel - 1) * dilation + 1; }
};

// The checked shapes and attributes of a convolution of any kind.
struct ConvGeometry {
  static ConvGeometry forward(const Node& node, const Shape& x, const Shape& w);
  static ConvGeometry transposed(const Node& node, const Shape& x, const Shape& w);

  [[nodiscard]] Shape result_shape() const;
  // Throws unless the tensor has one element for each channel of the result.
  void check_bias(const Tensor& bias) const;
  // In these, a is the weights, b is the input, and c is the bias.
  [[nodiscard]] ProductSums sums() const;
  [[nodiscard]] ProductSums transposed_sums() const;

  int64_t images;
  int64_t groups;
  int64_t channels;  // of the input, in each group
  int64_t filters;   // the channels of the result, in each group
  std::vector<ConvAxis> axes{};
};

// The attributes that all convolutions have, followed by `more`.
std::vector<AttributeRule> conv_attributes(std::vector<AttributeRule> more);
AttributeRule conv_auto_pad();

// Throws unless the inputs that are given all have the same float type.
void require_conv_floats(const Invocation& call);

}  // namespace opdiff
