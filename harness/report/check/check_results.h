#pragma once

#include "harness/report/check_views.h"

// The file in which `check` stores its results, and what `report` makes of it.
namespace opdiff {

// It holds the names of the user's nodes, so it is marked as a folder with real values is.
constexpr std::string_view kCheckResultsName = "check-private.json";

// The checks of one model, one for each target.
struct CheckReports {
  std::string model;  // its file's name
  std::vector<CheckReport> reports{};
  Path results_file{};  // empty if it could not be written

  [[nodiscard]] bool passed() const { return std::ranges::all_of(reports, &CheckReport::passed); }
};
// For one target, its JSON is that of the CheckReport.
View view_of(const CheckReports& checks);

void write_check_results(const CheckReports& checks, const Path& file);

// Whether the file is named as `check` names its results, or begins as they do.
bool holds_check_results(const Path& file);

struct MatrixReport;
// Writes each of `files`, as a page or as JSON.
MatrixReport write_check_pages(const std::set<Path>& results, const Strings& files);

}  // namespace opdiff
