#pragma once

#include "fuzz/case/tflite_builder.h"
#include "fuzz/generate/draw.h"

namespace opdiff::fusion {

// Writes a function as several nodes, in either format. It numbers the nodes, the constants and the
// uses of the input from 1, and the stage's near_miss_keys() each alter the one that they name.
//
// The numbers are part of what a case line means. So nest calls only inside braces, which C++
// evaluates from left to right.
class FormulaWriter {
 public:
  FormulaWriter(Builder& builder, const Stage& stage, const std::string& x);
  FormulaWriter(TfliteBuilder& builder, const Stage& stage, const std::string& x);

  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] bool is_tflite() const { return tflite_ != nullptr; }
  [[nodiscard]] const Tensor& value(const std::string& name) const { return builder_.value(name); }
  [[nodiscard]] const Shape& input_shape() const { return shape_; }

  // One use of the input.
  std::string x();
  std::string constant(double value) { return number(value, false); }
  // It stays a whole number of the same parity, so that a negative base has a real power.
  std::string exponent(double value) { return number(value, true); }
  // Drawn from the seed, within ±scale.
  std::string weights(std::string_view name, const Shape& shape, double scale);

  // Operators go by their names in ONNX.
  std::string apply(std::string_view op_type, Strings inputs, Attributes attributes = {});
  std::string reduce(std::string_view op_type, const std::string& x, const Ints& axes,
                     bool keepdims);
  // Converts the input, and makes that the type of later constants. ONNX only.
  void convert_input(ElementType type);
  std::string convert_back(const std::string& y);

  // Throws if a key names what the formula does not have, or if the result is not finite.
  [[nodiscard]] std::string finish(const std::string& y) const;

 private:
  [[nodiscard]] bool names(std::string_view key, int64_t number) const {
    return stage_.integer(key, 0) == number;
  }
  std::string number(double value, bool is_exponent);
  std::string store(std::string_view name, const Tensor& tensor);
  std::string add_node(std::string_view op_type, Strings inputs, Attributes attributes);
  std::string counted(const std::string& result);
  void output(const std::string& name);

  Builder& builder_;
  TfliteBuilder* tflite_ = nullptr;
  const Stage& stage_;
  std::string x_;
  Shape shape_;
  ElementType type_;
  int64_t uses_ = 0;
  int64_t constants_ = 0;
  int64_t nodes_ = 0;
  int64_t pairs_ = 0;  // the nodes of two operands
};

// The builders of both formats, for a function that writes a formula and returns its result.
template <std::string (*Write)(FormulaWriter&), class FormatBuilder>
std::string build_formula(FormatBuilder& builder, const Stage& stage, const std::string& x) {
  FormulaWriter writer(builder, stage, x);
  return writer.finish(Write(writer));
}

// `own`, and then the keys of the near misses.
Keys with_near_miss_keys(Keys own);
// Alters about half of the stages. The formula has up to that many nodes.
void draw_near_miss(Draw& draw, int64_t nodes, Stage& stage);

}  // namespace opdiff::fusion
