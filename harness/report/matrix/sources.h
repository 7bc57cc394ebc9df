#pragma once

#include "harness/findings/store/store.h"

namespace opdiff {

// The stores below each folder, or its results.json where it has no store. Each comes once.
std::set<Path> result_files(const Strings& sources);

// The file has only the text of its findings, so they cannot be merged by their causes.
std::vector<StoredTarget> read_results_json(const Path& path);

}  // namespace opdiff
