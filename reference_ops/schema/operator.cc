#include "reference_ops/schema/operator.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

namespace {

const AttributeRule& attribute_rule(const Node& node, std::string_view attribute) {
  const AttributeRule* rule = operator_named(node.op_type).find_attribute(attribute);
  if (!rule) throw std::logic_error(fmt::format("{} defines no {}", node.op_type, attribute));
  return *rule;
}

}  // namespace

const Tensor& Invocation::input(size_t slot) const {
  const Tensor* tensor = optional_input(slot);
  return tensor ? *tensor : input(slot, operator_named(node.op_type).input(slot).name);
}

const Tensor& Invocation::input(size_t slot, std::string_view name_in_errors) const {
  const Tensor* tensor = optional_input(slot);
  if (!tensor) fail("input {} ({}) is required, but absent", slot, name_in_errors);
  return *tensor;
}

Ints Invocation::list_input(size_t slot) const {
  const std::string_view name = operator_named(node.op_type).input(slot).name;
  const Tensor& tensor = input(slot, name);
  require_type(tensor, name, {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(tensor.rank() == 1, "{} must have rank 1, but has shape {}", name,
                 to_text(tensor.shape()));
  return tensor.ints();
}

std::optional<Ints> Invocation::list_parameter(size_t slot) const {
  const InputRule& rule = operator_named(node.op_type).input(slot);
  if (optional_input(slot)) {
    OPDIFF_REQUIRE(opset >= rule.since, "{} is an input from opset {}, but the model has opset {}",
                   rule.name, rule.since, opset);
    return list_input(slot);
  }
  const auto* attribute = node.find<Ints>(rule.name);
  return attribute ? std::optional(*attribute) : std::nullopt;
}

const AttributeRule* Operator::find_attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &AttributeRule::name);
  return found == attributes.end() ? nullptr : &*found;
}

Operator copying(Operator op) {
  op.kind = OperatorKind::kCopy;
  op.infer = op.evaluate;
  return op;
}

const Attribute& default_of(const Node& node, std::string_view attribute) {
  const std::optional<Attribute>& value = attribute_rule(node, attribute).default_value;
  if (!value) throw std::logic_error(fmt::format("{} has no default {}", node.op_type, attribute));
  return *value;
}

int choice(const Node& node, std::string_view attribute) {
  return choice(node, attribute, attribute_rule(node, attribute).choices);
}

void require_type(const Tensor& tensor, std::string_view name,
                  std::initializer_list<ElementType> allowed) {
  if (contains(allowed, tensor.type())) return;
  std::vector<std::string_view> names;
  for (const ElementType type : allowed) names.push_back(name_of(type));
  fail("{} must be {}, but is {}", name, join(names, " or "), name_of(tensor.type()));
}

void require_float(const Tensor& tensor, std::string_view name) {
  OPDIFF_REQUIRE(tensor.type_info().is_wide_float(), "{} must be a float, but is {}", name,
                 name_of(tensor.type()));
}

void require_number(const Tensor& tensor, std::string_view name) {
  OPDIFF_REQUIRE(tensor.type_info().is_wide_float() || tensor.type_info().is_integer(),
                 "{} must be a float or an integer, but is {}", name, name_of(tensor.type()));
}

void require_same_type(const Tensor& a, std::string_view a_name, const Tensor& b,
                       std::string_view b_name) {
  OPDIFF_REQUIRE(a.type() == b.type(), "{} must have the type of {}, {}, but is {}", b_name, a_name,
                 name_of(a.type()), name_of(b.type()));
}

void require_type_since(const Tensor& tensor, int since, int opset) {
  OPDIFF_REQUIRE(since != INT_MAX, "{} data is allowed in no opset", name_of(tensor.type()));
  OPDIFF_REQUIRE(opset >= since, "{} data needs opset {}, but the model has opset {}",
                 name_of(tensor.type()), since, opset);
}

int choice(const Node& node, std::string_view attribute,
           const std::vector<std::string_view>& choices) {
  const auto* value = node.find<std::string>(attribute);
  if (!value) return 0;
  const auto found = std::ranges::find(choices, *value);
  OPDIFF_REQUIRE(found != choices.end(), "{} must be one of {}, but is '{}'", attribute,
                 join(choices, ", "), *value);
  return static_cast<int>(found - choices.begin());
}

}  // namespace opdiff
