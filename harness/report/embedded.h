#pragma once

#include <string_view>

namespace opdiff {

// The scripts and page parts below harness/, by their path from there.
std::string_view report_file(std::string_view path);

}  // namespace opdiff
