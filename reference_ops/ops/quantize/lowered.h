#pragma once

#include "reference_ops/ops/quantize/affine.h"

// A TFLite operator that is a formula of ONNX operators on real values, and may have an integer
// kernel for quantised data. The formula gives its shapes, its float results and its bound.
namespace opdiff::tfl {

// Applies ONNX operators to bounds. To evaluate, those are exact tensors, and to infer, they may be
// placeholders.
class Lowering {
 public:
  enum class Mode { kInfer, kEvaluate, kBound };

  // `bounding` is needed only in the mode kBound.
  Lowering(const Invocation& call, Mode mode, Bounds inputs,
           const BoundInvocation* bounding = nullptr)
      : call_(call), mode_(mode), inputs_(std::move(inputs)), bounding_(bounding) {}

  [[nodiscard]] const Invocation& call() const { return call_; }
  // Quantised data arrives as real float32 values. It throws if the input is left out.
  [[nodiscard]] const Bound& input(size_t slot) const;
  [[nodiscard]] const Bounds& inputs() const { return inputs_; }
  // A scalar of the type of the first input.
  [[nodiscard]] Bound constant(double value) const;
  [[nodiscard]] Bound apply(std::string_view onnx_op, const Bounds& inputs,
                            const Attributes& attributes = {}) const;

 private:
  const Invocation& call_;
  Mode mode_;
  Bounds inputs_;
  const BoundInvocation* bounding_;
};

using RealFormula = std::function<Bound(const Lowering&)>;
// The formula that is one ONNX operator on all inputs.
RealFormula same_as(std::string_view onnx_op);

using ElementTypes = std::vector<ElementType>;

// How the profiles compute an operator on quantised data.
struct IntegerKernel {
  // The types of the first input that each runtime takes.
  ElementTypes in_litert{};
  ElementTypes in_micro{};
  // The results, which have this shape, as steps above the output's zero point. They are saturated
  // and clamped by the fused activation afterwards. A comparison gives 0 or 1.
  std::function<Ints(const Invocation&, const Shape&)> steps{};

  // Some kernels round more than once. The first of these gives the real error that rescaling adds
  // to each operand, and the second widens the ranges of the real results.
  double (*operand_error)(const Invocation&) = nullptr;
  std::function<void(const BoundInvocation&, Intervals&)> allow{};

  // Whether 8-bit data may give int16 results, and whether int16 data has an int8 second input.
  bool may_widen = false;
  bool has_8_bit_weights = false;
};

// Completes a definition. Without a kernel, only an operator of kind kSelect takes quantised data,
// and its formula then reads the stored integers.
Operator lowered(Operator op, const RealFormula& formula, const IntegerKernel& kernel = {});

// The elements of a quantised input, as steps above its zero point and broadcast to `shape`.
Ints input_steps(const Invocation& call, size_t slot, const Shape& shape);
// Throws unless the output has the zero point, and within 0.1% the scale, that a kernel assumes.
void require_output_quantization(const Invocation& call, float scale, int64_t zero_point);
// Throws unless the input is quantised like the output, if that is quantised at all.
void require_quantized_like_output(const Invocation& call, size_t slot);

}  // namespace opdiff::tfl
