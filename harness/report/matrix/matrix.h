#pragma once

#include "harness/report/matrix/column.h"

// The support matrix. Every view is made from its JSON, which docs/formats.md describes.
namespace opdiff {

// `history` lists series of benchmarks.
Json matrix_json(const std::vector<Column>& columns, const Json& history);

std::string matrix_markdown(const Json& matrix);
std::string matrix_junit(const Json& matrix);

// "openvino 2026.5.1"
std::string title_of_column(const Json& target);

}  // namespace opdiff
