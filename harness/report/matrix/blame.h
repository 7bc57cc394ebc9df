#pragma once

#include "harness/report/matrix/column.h"

namespace opdiff {

// The two rows of each operator that stand for no single feature. Their first characters make them
// sort first and last.
constexpr std::string_view kPlainRow = " plain case";
constexpr std::string_view kOtherRow = "~sizes, values or combinations";

// The rows that a finding is blamed on. They leave out a feature that merely was present, or that
// only makes the fault visible.
Features blamed_rows(const Column& column, size_t card);

}  // namespace opdiff
