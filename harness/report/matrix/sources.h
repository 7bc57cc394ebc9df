#pragma once

#include "harness/findings/store/store.h"

namespace opdiff {

// The stores below each folder, or its results.json where it has no store. Each comes once.
std::set<Path> result_files(const Strings& sources);

// The results of `check` among the sources, if those are what the report is to be about. Beside a
// campaign's results they are left out with a note, since a matrix must not hold a user's names.
std::set<Path> check_result_files(const Strings& sources);

// The file has only the text of its findings, so they cannot be merged by their causes.
std::vector<StoredTarget> read_results_json(const Path& path);

}  // namespace opdiff
