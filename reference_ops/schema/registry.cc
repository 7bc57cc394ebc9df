#include "reference_ops/schema/registry.h"

#include <unordered_map>

#include "reference_ops/core/collections.h"
#include "reference_ops/ops/all.h"

namespace opdiff {
namespace {

bool is_complete(const Operator& op) {
  const bool needs_bound = op.kind != OperatorKind::kCopy && op.kind != OperatorKind::kConstant;
  return !op.family.empty() && op.kind != OperatorKind{} && op.infer && op.evaluate &&
         (op.kind == OperatorKind::kCopy || needs_bound == static_cast<bool>(op.bound));
}

struct Registry {
  Registry() : operators(define_operators()) {
    for (const Operator& op : operators) {
      if (!is_complete(op) || !by_name.emplace(op.op_type, &op).second)
        throw std::logic_error(fmt::format("{} is defined in part, or twice", op.op_type));
    }
    for (const bool disputed : {true, false}) {
      for (const Operator& op : operators) {
        for (const Reading* reading : op.readings) {
          if (reading->disputed == disputed && !contains(readings, reading))
            readings.push_back(reading);
        }
      }
    }
  }

  Operators operators;
  std::unordered_map<std::string_view, const Operator*> by_name;
  std::vector<const Reading*> readings;
};

const Registry& registry() {
  static const Registry all;
  return all;
}

void check_attribute(const Operator& op, const std::string& name, int opset) {
  // This old attribute is a hint about memory, which changes no result.
  if (name == "consumed_inputs" && opset < 6) return;
  const AttributeRule* rule = op.find_attribute(name);
  if (!rule) fail("the reference's {} has no attribute '{}'", op.op_type, name);
  OPDIFF_REQUIRE(opset >= rule->since, "attribute {} needs opset {}, but the model has opset {}",
                 name, rule->since, opset);
  OPDIFF_REQUIRE(opset <= rule->until,
                 "attribute '{}' exists only up to opset {}, but the model has opset {}", name,
                 rule->until, opset);
}

}  // namespace

std::span<const Operator> all_operators() { return registry().operators; }

const Operator* find_operator(std::string_view op_type) {
  const auto found = registry().by_name.find(op_type);
  return found == registry().by_name.end() ? nullptr : found->second;
}

const Operator& operator_named(std::string_view op_type) {
  const Operator* op = find_operator(op_type);
  if (!op) fail("the reference has no operator {}", op_type);
  return *op;
}

const Operator& operator_for(const Node& node, int opset) {
  const Operator& op = operator_named(node.op_type);
  OPDIFF_REQUIRE(opset >= op.since, "the reference's {} needs opset {}, but the model has opset {}",
                 node.op_type, op.since, opset);
  OPDIFF_REQUIRE(node.inputs.size() <= op.max_inputs(), "it takes at most {} inputs, but has {}",
                 op.max_inputs(), node.inputs.size());
  OPDIFF_REQUIRE(node.outputs.size() <= op.max_outputs, "it gives at most {} outputs, but has {}",
                 op.max_outputs, node.outputs.size());
  for (const auto& attribute : node.attributes) check_attribute(op, attribute.first, opset);
  return op;
}

std::span<const Reading* const> all_readings() { return registry().readings; }

std::vector<std::string_view> operators_with(const Reading& reading) {
  std::vector<std::string_view> names;
  for (const Operator& op : all_operators()) {
    if (contains(op.readings, &reading)) names.push_back(op.op_type);
  }
  return names;
}

std::optional<OperatorKind> node_kind(const Node& node) {
  const Operator* op = find_operator(node.op_type);
  if (!op) return std::nullopt;
  return op->only_copies && op->only_copies(node) ? OperatorKind::kCopy : op->kind;
}

bool may_lose_precision(const Node& node) {
  using enum OperatorKind;
  constexpr std::array kComputing{kElementwise, kSumOfProducts, kReduction, kRecurrent, kControl};
  return contains(kComputing, node_kind(node)) && operator_named(node.op_type).has_precision_causes;
}

bool is_constant_node(const Node& node) {
  const Operator* op = find_operator(node.op_type);
  return op && op->kind == OperatorKind::kConstant && op->inputs.empty();
}

}  // namespace opdiff
