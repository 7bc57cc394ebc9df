#pragma once

#include "harness/model/values.h"

namespace opdiff {

// For a model that failed on the target. If the host loads it and then fails on the same inputs,
// the inputs are at fault, and this throws. It does not throw if the host only lacks a kernel,
// which is so if the reference computes the node that the host failed on.
void require_suitable_inputs(const Case& model, const Failure& on_target, const Execution& on_host,
                             const ModelSource& source, const std::vector<Runner>& hosts);

}  // namespace opdiff
