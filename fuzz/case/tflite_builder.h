#pragma once

#include "fuzz/case/builder.h"

namespace opdiff {

// A Builder that declares each tensor, and quantises as the case's `quantization` says.
// A Declaration that goes in gives a type and a quantisation; the shape is filled in here.
class TfliteBuilder : public Builder {
 public:
  TfliteBuilder(const Spec& spec, int64_t call, const Builder* before);

  [[nodiscard]] ElementType type() const { return spec().type(); }
  [[nodiscard]] bool is_quantized() const;
  [[nodiscard]] const Declaration& like(const std::string& name) const {
    return graph_.declaration(name);
  }
  Declaration& declaration(const std::string& name) { return graph_.declared.at(name); }
  // Of the case's type, for real values that mostly lie in [low, high].
  [[nodiscard]] Declaration ranging(double low, double high) const;
  [[nodiscard]] Declaration fixed(float scale, int64_t zero_point) const;
  // Symmetric, with one scale or one for each of `rows`.
  [[nodiscard]] Declaration for_weights(ElementType type, double range, int64_t rows = 1) const;

  // float32 values: those that ONNX's form of the case has under this key.
  [[nodiscard]] Tensor reals(std::string_view key, const Shape& shape, double scale,
                             bool of_call = false) const;

  // Arithmetic takes float32 or int8 data with ordinary values.
  void require_arithmetic() const;
  void require_rank(const std::string& x, int64_t highest) const;

  // An input in the case's style of values.
  std::string data(std::string_view name, const Shape& shape);
  std::string data_like(std::string_view name, const Declaration& declared);
  // Each stores real values as declared.
  std::string stored(std::string_view name, const Tensor& reals, const Declaration& declared);
  std::string fed(std::string_view name, const Tensor& reals, const Declaration& declared);
  // An input where params=input, and otherwise a constant.
  std::string list(std::string_view name, const Ints& values,
                   ElementType type = ElementType::kInt32);
  std::string int32s(const Shape& shape, const Ints& values);
  std::string variable(std::string_view name, const Declaration& declared);
  // Makes the next call find the value `updated` in the variable.
  void update(const std::string& variable, const std::string& updated);
  // A tensor that no node reads or writes.
  std::string unused(std::string_view name, const Declaration& declared);

  // `node.op_type` lacks the prefix.
  Strings add(Node node, const std::vector<Declaration>& results);
  std::string add(std::string_view op, Strings inputs, Declaration result,
                  Attributes attributes = {}, std::string_view name = "Y");
  // For an operator that only moves the elements of its first input.
  std::string move(std::string_view op, Strings inputs, Attributes attributes = {},
                   std::string_view name = "Y");
  void output(const std::string& name);

  // A builder for a subgraph, whose inputs stand for these values and have their names.
  [[nodiscard]] TfliteBuilder nested(const Strings& names) const;
  [[nodiscard]] Subgraph as_subgraph(const Strings& outputs) const;

 private:
  // In [-1, 1), and new for each tensor.
  [[nodiscard]] std::vector<double> jitter(int64_t count) const;
  std::string declare(const std::string& name, Declaration declared, bool may_grow = false);
};

// Block `index` of a tensor that consists of blocks of this shape.
Tensor block_of(const Tensor& blocks, int64_t index, const Shape& shape);
// Of float32 tensors. The sum is rounded.
Tensor scaled_sum(const Tensor& a, double factor, const Tensor& b);
// The declaration of a bias for sums of products with these scales.
Declaration for_bias(ElementType type, const Declaration& weights, float input_scale);
float scale_of(const Declaration& declared);

}  // namespace opdiff
