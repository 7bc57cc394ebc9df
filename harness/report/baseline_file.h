#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/findings/baseline.h"
#include "targets/platform/files.h"

namespace opdiff {

Baseline read_baseline(const Path& path);

// Appends the findings of a support matrix that the file lacks, and each record of `worked` that
// differs from its last. Its existing text, with any comments, stays as it is.
void extend_baseline(const Path& path, const nlohmann::ordered_json& report,
                     const std::vector<WorkedCases>& worked);

}  // namespace opdiff
