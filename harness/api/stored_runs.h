#pragma once

#include "harness/report/matrix/difference.h"
#include "harness/report/matrix/matrix_files.h"

// The functions that read the output folders of earlier runs.
namespace opdiff::api {

struct ReportOptions {
  Strings sources;  // output folders, or folders of them
  Strings files;
  std::string database;  // the benchmark history; empty: the usual one, if it exists
};
// Merges runs and shards into a support matrix, and writes it to each file.
MatrixReport report(const ReportOptions& options);

struct DiffOptions {
  std::string old_source;
  std::string new_source;
  Strings fail_on;
};
// Finds what the new run has broken and fixed since the old one.
DiffReport diff(const DiffOptions& options);

}  // namespace opdiff::api
