#pragma once

#include <string>
#include <string_view>

namespace opdiff {

// A script, page part or list of cases that is built into the program, by its path below harness/.
std::string_view report_file(std::string_view path);

// The page at that path, with `json` as its data. A comment such as /* report/matrix/page.js */ in
// it gives way to that file.
std::string filled_page(std::string_view path, std::string_view json);

}  // namespace opdiff
