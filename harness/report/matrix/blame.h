#pragma once

#include "harness/report/matrix/column.h"

namespace opdiff {

// Rows of the matrix that stand for no one feature: the first and the last of each operator.
constexpr std::string_view kPlainRow = " plain case";
constexpr std::string_view kOtherRow = "~sizes, values or combinations";

// The rows that a finding is to blame on. A feature that was only there, or that only lets the
// fault show, is none of them.
Features blamed_rows(const Column& column, size_t card);

}  // namespace opdiff
