#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// The finding's headline and conditions in one line: "input_forget is ignored when hidden > 4".
std::string cause_line(const Finding& finding);

}  // namespace opdiff
