#pragma once

#include "fuzz/inputs/value_uses.h"

namespace opdiff {

// Values that most operators can take, whatever they are for. 1 is a valid token, mask, length,
// scale and speed.
Tensor stand_in_values(std::string_view name, ElementType type, const Shape& shape);

// Values that vary as far as their use allows. docs/check.md has the table.
Tensor values_for_use(std::string_view name, ElementType type, const Shape& shape,
                      const ValueUse& use);

}  // namespace opdiff
