#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/findings/baseline.h"
#include "targets/platform/files.h"

namespace opdiff {

std::vector<KnownFinding> read_baseline(const Path& path);

// Appends the findings of a support matrix that the file lacks. Its existing text, with any
// comments, stays as it is.
void extend_baseline(const Path& path, const nlohmann::ordered_json& report);

}  // namespace opdiff
