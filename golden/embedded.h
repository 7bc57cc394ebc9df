#pragma once

#include <string_view>

namespace opdiff {

// A file of this folder, as it was when opdiff was built.
std::string_view golden_file(std::string_view name);

}  // namespace opdiff
