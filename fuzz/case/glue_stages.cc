#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

#include "fuzz/case/stages.h"

namespace opdiff {
namespace {

std::string capitalised(std::string word) {
  word[0] = static_cast<char>(std::toupper(word[0]));
  return word;
}

std::string add_product(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = builder.shape(x);
  const bool gemm = stage.op == "gemm";
  OPDIFF_REQUIRE(shape.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(shape));
  const bool x_is_left = stage.text("side") != "right";
  const bool x_flips = stage.text(x_is_left ? "transA" : "transB") == "1";
  const bool weights_flip = stage.text(x_is_left ? "transB" : "transA") == "1";
  const size_t summed_axis = shape.size() - (x_is_left != x_flips ? 1 : 2);
  const int64_t depth = shape[summed_axis];
  const int64_t n = stage.integer("n");
  const Shape matrix = x_is_left != weights_flip ? Shape{depth, n} : Shape{n, depth};
  const std::string weights =
      builder.parameter("M", builder.weights("M", matrix, fan_in_scale(depth)));
  Strings inputs = x_is_left ? Strings{x, weights} : Strings{weights, x};
  if (stage.has("bias")) {
    inputs.push_back(
        builder.parameter("C", builder.weights("C", x_is_left ? Shape{n} : Shape{n, 1}, 1)));
  } else if (gemm) {
    builder.require_opset(11, "Gemm without a bias");
  }
  return builder.add(gemm ? "Gemm" : "MatMul", inputs, attributes_of(stage));
}

std::string add_sum(Builder& builder, const Stage& stage, const std::string& x) {
  Shape shape = builder.shape(x);
  if (stage.has("broadcast") && !shape.empty()) shape = {shape.back()};
  return builder.add("Add", {x, builder.parameter("addend", builder.weights("addend", shape, 1))});
}

std::string add_reduction(Builder& builder, const Stage& stage, const std::string& x) {
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  const std::string op_type = "Reduce" + capitalised(stage.text("function", "sum"));
  if (!stage.has("axes")) return builder.add(op_type, {x}, attributes_of(stage));
  if (std::ranges::min(stage.ints("axes")) < 0) builder.require_opset(11, "a negative axis");
  return builder.add_with_axes(op_type, x, stage.ints("axes"), op_type == "ReduceSum" ? 13 : 18,
                               attributes_of(stage));
}

std::string add_quantization(Builder& builder, const Stage& stage, const std::string& x) {
  OPDIFF_REQUIRE(builder.spec().type() == ElementType::kFloat32, "it needs float32 data");
  const float step = stage.real("scale", 0.03125F);
  OPDIFF_REQUIRE(step > 0, "scale must be greater than 0, but is {}", step);
  const Ints offset{stage.integer("zero_point", 0)};
  const Tensor zero =
      Tensor::list(offset, stage.text("to") == "uint8" ? ElementType::kUint8 : ElementType::kInt8);
  OPDIFF_REQUIRE(zero.ints() == offset, "zero_point must fit {}, but is {}", name_of(zero.type()),
                 offset[0]);
  const std::string scale =
      builder.constant("scale", Tensor::from_reals(ElementType::kFloat32, {}, {step}));
  const std::string zero_point = builder.constant("zero_point", zero.reshaped({}));
  return builder.add("DequantizeLinear",
                     {builder.add("QuantizeLinear", {x, scale, zero_point}), scale, zero_point});
}

// Joins a second input, as the skip connection of a feature pyramid does.
std::string add_concat(Builder& builder, const Stage& stage, const std::string& x) {
  const int64_t axis = stage.integer("axis", 0);
  if (axis < 0) builder.require_opset(11, "a negative axis");
  return builder.add("Concat", {x, builder.data("skip", builder.shape(x))}, {{"axis", axis}});
}

}  // namespace

double fan_in_scale(int64_t terms) {
  return std::ldexp(2.0, -static_cast<int>(std::bit_width(static_cast<uint64_t>(terms))) / 2);
}

void require_ordinary_values(const Builder& builder) {
  OPDIFF_REQUIRE(builder.spec().common.text("values") != "special",
                 "values=special is for stages that only move data");
}

std::string add_merge(Builder& builder, const std::string& y) {
  const Shape shape = builder.shape(y);
  OPDIFF_REQUIRE(shape.size() == 4, "its input must have rank 4, but has shape {}", to_text(shape));
  if (shape[1] == 1) return builder.add_with_axes("Squeeze", y, {1}, 13);
  OPDIFF_REQUIRE(shape[3] > 0 && shape[1] > 0, "it needs a direction and a hidden unit");
  const std::string batch_major = builder.add("Transpose", {y}, {{"perm", Ints{0, 2, 1, 3}}});
  return builder.add(
      "Reshape",
      {batch_major, builder.constant("shape", Tensor::list({0, 0, shape[1] * shape[3]}))});
}

std::string add_glue(Builder& builder, const Stage& stage, const std::string& x) {
  const TypeInfo& type = info(builder.spec().type());
  builder.require_opset(7, "this stage");
  OPDIFF_REQUIRE(type.type <= ElementType::kBfloat16, "it does not take {} data", type.name);
  if (stage.op == "merge") return add_merge(builder, x);
  if (stage.op == "concat") return add_concat(builder, stage, x);
  OPDIFF_REQUIRE(type.is_wide_float(), "it needs float data, but the case has {}", type.name);
  require_ordinary_values(builder);
  if (stage.op == "add") return add_sum(builder, stage, x);
  if (stage.op == "reduce") return add_reduction(builder, stage, x);
  if (stage.op == "qdq") return add_quantization(builder, stage, x);
  if (stage.op == "activate") return builder.add(capitalised(stage.text("function", "relu")), {x});
  return add_product(builder, stage, x);
}

}  // namespace opdiff
