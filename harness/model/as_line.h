#pragma once

#include "fuzz/case/spec.h"
#include "targets/case.h"

namespace opdiff {

// A case line with the piece's operators, attributes and shapes, if it is a chain of operators
// under test. A line holds no name, weight or calibration value.
std::optional<Spec> as_line(const Case& piece);

}  // namespace opdiff
