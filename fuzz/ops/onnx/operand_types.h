#pragma once

#include "fuzz/case/builder.h"

// The types that ONNX allows for an operator's data. The reference accepts more than these.
namespace opdiff {

struct TypeSince {
  ElementType type;
  int opset;
};

// No case has an opset before 7, where broadcasting had other rules. Empty for the functions of
// floats that take bfloat16 from opset 22.
const std::vector<TypeSince>& operand_types(std::string_view op_type);
// Throws unless the operator takes the value `x` in the case's opset.
void require_operand_type(const Builder& builder, std::string_view op_type, const std::string& x);

}  // namespace opdiff
