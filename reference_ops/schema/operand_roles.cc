#include "reference_ops/schema/operand_roles.h"

#include "reference_ops/core/wiring.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

OperandRole role_of(const Node& node, size_t slot) {
  if (!is_standard_operator(node)) return OperandRole::kUnknown;
  const Operator* op = find_operator(node.op_type);
  const OperandRole role =
      op && !op->inputs.empty() ? op->input(slot).role : unimplemented_role(node.op_type, slot);
  // A subgraph may use its inputs in any way.
  return has_subgraph(node) && role != OperandRole::kSetting ? OperandRole::kUnknown : role;
}

bool is_standard_operator(const Node& node) {
  return !node.calls_function && without_prefix(node.op_type).find('.') == std::string_view::npos;
}

}  // namespace opdiff
