#include "fuzz/ops/neighbours.h"

#include "fuzz/case/key_parts.h"
#include "fuzz/shrink/axes.h"

namespace opdiff {

void require_common_type(const Builder& builder) {
  builder.require_opset(7, "this stage");
  OPDIFF_REQUIRE(builder.spec().type() <= ElementType::kBfloat16, "it does not take {} data",
                 name_of(builder.spec().type()));
}

void require_float_arithmetic(const Builder& builder) {
  require_common_type(builder);
  const TypeInfo& type = info(builder.spec().type());
  OPDIFF_REQUIRE(type.is_wide_float(), "it needs float data, but the case has {}", type.name);
  builder.require_ordinary_values();
}

void require_elements(const TfliteBuilder& builder, const std::string& x) {
  builder.require_rank(x, 5);
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
}

Key fused_activation_key(const Words& choices) {
  return key_parts::word("fused_activation_function", KeyRole::kAttribute, choices, "activation");
}

Key abs_key() { return key_parts::flag("abs", KeyRole::kForm, "an ABS before it"); }

Key requantize_key() { return key_parts::flag("requantize", KeyRole::kOperand, "a second scale"); }

Declaration result_quantization(const TfliteBuilder& builder, const Stage& stage,
                                const std::string& x) {
  OPDIFF_REQUIRE(builder.is_quantized() || !stage.has("requantize"),
                 "requantize needs int8, uint8 or int16 data");
  return stage.has("requantize") ? builder.ranging(-1, 2) : builder.like(x);
}

void follow_stack_length(Stage& stage, size_t axis, int64_t before, int64_t length) {
  Ints stack = stage.ints("stack");
  const size_t own = axis + stack.size() + 2 - stage.ints("shape").size();
  if (own >= stack.size() || stack[own] != before) return;
  stack[own] = length;
  stage.set("stack", stack);
}

int64_t drop_reduced_axis(Stage& stage, int64_t axis, int64_t rank) {
  const Ints removed = stage.text("keepdims") == "0" ? listed_axes(stage, rank) : Ints{};
  return drop_axis_from_keys(stage, axis, rank) -
         std::ranges::count_if(removed, [&](int64_t reduced) { return reduced < axis; });
}

}  // namespace opdiff
