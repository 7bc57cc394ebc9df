#pragma once

#include "fuzz/case/spec.h"

// Case lines, such as `gru t=3 batch=2 hidden=17 seed=41`.
namespace opdiff {

Spec parse_line(std::string_view line);
// Equal specs give equal lines.
std::string to_line(const Spec& spec);

}  // namespace opdiff
