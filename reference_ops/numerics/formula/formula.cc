#include "reference_ops/numerics/formula/formula.h"

#include "reference_ops/schema/registry.h"

namespace opdiff::formula {

Tensors evaluate_groups(const Invocation& call, const Formula& formula,
                        const std::function<void(FastPath&, int64_t)>& enclose,
                        const std::function<void(Definition&, int64_t)>& define) {
  Results results(call, formula.forms);
  FastPath fast{{{}, results}, call.options.definition_only};
  std::map<int, Definition> definitions;  // by their bits, so that each keeps its table
  const int64_t groups = formula.has_results() ? formula.groups : 0;
  for (int64_t group = 0; group < groups; ++group) {
    enclose(fast, group);
    if (!results.any_postponed()) continue;
    with_enough_bits([&](int bits) -> std::optional<bool> {
      define(definitions.try_emplace(bits, Definition{{{bits}, results}}).first->second, group);
      return results.any_postponed() ? std::nullopt : std::optional(true);
    });
  }
  return results.tensors();
}

const Tensor& float_input(const Invocation& call, size_t slot, int bfloat16_since) {
  const Tensor& tensor = call.input(slot);
  require_float(tensor, operator_named(call.node.op_type).input(slot).name);
  if (tensor.type() == ElementType::kBfloat16)
    require_type_since(tensor, bfloat16_since, call.opset);
  return tensor;
}

int64_t scalar_setting(const Invocation& call, size_t slot) {
  const Tensor& tensor = call.input(slot);
  const std::string_view name = operator_named(call.node.op_type).input(slot).name;
  require_type(tensor, name, {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(tensor.size() == 1, "{} must be one number, but has shape {}", name,
                 to_text(tensor.shape()));
  return tensor.int_at(0);
}

ElementType float_type_numbered(int64_t number, std::string_view attribute) {
  const ElementType type = within(std::string(attribute), [&] { return type_numbered(number); });
  OPDIFF_REQUIRE(info(type).is_wide_float(), "{} must name a float, but names {}", attribute,
                 name_of(type));
  return type;
}

}  // namespace opdiff::formula
