#pragma once

#include <map>
#include <string_view>

namespace opdiff {

// The Python and TOML files below targets/, by their path from there. They are part of the
// program, so that it works wherever it is copied to.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace opdiff
