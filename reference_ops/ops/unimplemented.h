#pragma once

#include "reference_ops/schema/operand_roles.h"

// What `check` must know of the standard operators that the reference lacks. An operator leaves
// these tables when it gets a definition.
namespace opdiff {

// It is kData for an operator that the table does not list.
OperandRole unimplemented_role(std::string_view op_type, size_t slot);

// Whether two correct runs of the node may give different values.
bool is_nondeterministic(const Node& node);

}  // namespace opdiff
