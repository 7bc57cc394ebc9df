#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"

namespace opdiff {
namespace {

std::string add_quantization(Builder& builder, const Stage& stage, const std::string& x) {
  require_float_arithmetic(builder);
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

std::string add_tflite_quantize(TfliteBuilder& builder, const Stage& /*stage*/,
                                const std::string& x) {
  require_numbers(builder, x);
  return builder.add("QUANTIZE", {x}, builder.ranging(-2, 2));
}

bool drop_quantize_pair(const Site& site) {
  Node* next = site.consumer();
  if (!next || next->op_type != "DequantizeLinear") return false;
  bypass(*next);
  bypass(site.node);
  return true;
}

}  // namespace

OperatorCases quantize_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .stages = {{.name = "qdq",
                  .keys = on_tensor({{"scale", kFloat, kOperand, {}, "0.03125"},
                                     {"zero_point", kInt, kOperand, {}, "0"},
                                     word("to", kOperand, {"int8", "uint8"})}),
                  .build = add_quantization},
                 builtin_stage("tfl.QUANTIZE", "", {}, add_tflite_quantize, draw_any_shape)}};
  cases.families.push_back(builtin_family("tfl.quantize", {"tfl.quantize"}));
  cases.families.back().group = "quantize";
  add_to_group(cases.faults, FaultGroup::kSkippedNode,
               {{{"QuantizeLinear"},
                 {"quantize_pair_dropped", "a QuantizeLinear and DequantizeLinear pair is dropped"},
                 drop_quantize_pair}});
  return cases;
}

}  // namespace opdiff
