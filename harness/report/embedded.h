#pragma once

#include <string_view>

namespace opdiff {

// A script, page part or list of cases that is built into the program, by its path below harness/.
std::string_view report_file(std::string_view path);

}  // namespace opdiff
