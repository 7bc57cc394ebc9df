#pragma once

#include "harness/model/values.h"

namespace opdiff {

// For a model that failed on the target. If the host loaded it and then failed on the same inputs,
// the fault is in those, and this throws. The exception is a host that only lacks a kernel: the
// reference then computes the node that it failed on.
void require_suitable_inputs(const Case& model, const Failure& on_target, const Execution& on_host,
                             const ModelSource& source, const std::vector<Runner>& hosts);

}  // namespace opdiff
