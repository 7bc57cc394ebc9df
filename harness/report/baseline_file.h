#pragma once

#include "harness/findings/baseline.h"
#include "harness/report/json.h"

namespace opdiff {

std::vector<KnownFinding> read_baseline(const Path& path);

// Adds those of a report's findings that the file lacks. All that it has, with comments, stays.
void extend_baseline(const Path& path, const Json& report);

}  // namespace opdiff
