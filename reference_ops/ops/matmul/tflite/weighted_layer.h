#pragma once

#include "reference_ops/ops/matmul/tflite/integer_weights.h"
#include "reference_ops/ops/matmul/tflite/requantize.h"
#include "reference_ops/ops/recurrent/hybrid.h"

// What TFLite's convolutions and matrix products share: their types, their quantisation and their
// bounds. Each operator says only which elements meet in which sum, and how its kernels round.
namespace opdiff::tfl {

// Moves the elements of a tensor of any type, whatever their values.
using Rearrangement = std::function<Tensor(const Tensor&)>;

Rearrangement reshaping_to(Shape shape);
Rearrangement transposing_by(Ints perm);
Bound rearranged(const Bound& bound, const Rearrangement& rearrange);

// Takes the sums of the next row of the result, one for each channel. It may overwrite them.
using RowOfSums = std::function<void(std::span<int64_t>)>;

struct WeightedLayer {
  enum class Arithmetic { kFloat, kHybrid, kInteger };

  struct Slots {
    size_t input = 0;
    size_t weights = 1;
    size_t bias = 2;
  };

  // The ONNX operator with the same mathematics, and the ways to its operands and from its result.
  struct OnnxForm {
    std::string_view op_type;
    Attributes attributes{};
    Rearrangement input = std::identity();  // it is given the result of `as_rows`
    Rearrangement weights = std::identity();
    Rearrangement result = std::identity();
  };

  // Checks the types. `other_weights` is the type that the operator takes beside the usual ones.
  WeightedLayer(const Invocation& invocation, Slots where,
                std::optional<ElementType> other_weights);
  // Checks the bias, too. The channels are the last axis of the result.
  void set_result(Shape result_shape, int64_t channel_axis_of_weights);

  [[nodiscard]] int64_t channels() const { return shape.back(); }
  [[nodiscard]] bool is_per_channel() const;
  [[nodiscard]] Floats weight_scales() const;  // one for each channel
  [[nodiscard]] int64_t weight_zero_point() const;
  // Whether the weights and any bias are constants of the model.
  [[nodiscard]] bool has_constant_parameters() const;
  // Whether the layer has int16 data, and neither its bias nor its options ask for 32-bit sums.
  [[nodiscard]] bool has_64_bit_sums() const;
  // Throws unless the profile's runtime has a kernel for this.
  void require_kernel(bool has_one, std::string_view for_what) const;

  const Invocation& call;
  Slots slots;
  const Tensor& x;
  const Tensor& weights;
  const Tensor* bias;
  Arithmetic arithmetic;
  Shape shape;
  int64_t channel_axis = 0;
  int64_t terms = 1;  // in one sum

  // Lays the input out for `integer_sums`. A hybrid kernel quantises each index of the first axis
  // by itself, and each gives an equal share of the result's rows.
  Rearrangement as_rows = std::identity();
  RowQuantization row_quantization = RowQuantization::kSymmetric;
  bool allows_weight_zero_point = false;  // in int8; uint8 weights may always have one
  OnnxForm onnx;
  // Gives the sums of each row in turn, without the bias. `weights` is laid out as in the model.
  std::function<void(const Steps& x, const Steps& weights, const RowOfSums& take)> integer_sums;
  // How the kernel of the call's profile rounds. It throws if there is no such kernel.
  std::function<Rescaling(const WeightedLayer&)> rescaling;
};

// The quantisation that the option asymmetric_quantize_inputs asks for.
RowQuantization row_quantization_of(const Node& node);
AttributeRule quantized_bias_type_rule();

// Gives the sums of each row of a quantised layer, with its bias.
void for_each_integer_row(const WeightedLayer& layer, const RowOfSums& take);
Tensor evaluate_layer(const WeightedLayer& layer);
Bound bound_layer(const WeightedLayer& layer, const BoundInvocation& bounding);

// Gives the operator its kind, `infer`, `evaluate` and `bound`. `plan` checks the node.
Operator weighing(WeightedLayer (*plan)(const Invocation&), Operator op);

}  // namespace opdiff::tfl
