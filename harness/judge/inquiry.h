#pragma once

#include "harness/judge/knowledge.h"
#include "harness/judge/lab.h"

namespace opdiff {

// The diagnosis of a trial that gave wrong outputs.
Finding diagnose_outputs(const Trial& failed, const Knowledge& knowledge, Lab& lab);

}  // namespace opdiff
