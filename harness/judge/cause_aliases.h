#pragma once

#include <string_view>

namespace opdiff {

// Release 0.1 knew a cause by its text alone. cause_aliases.txt keeps those texts.

// The text that release 0.1 had for the id, or else the id itself.
std::string_view alias_of(std::string_view id);
// Empty if no cause had that text.
std::string_view id_with_alias(std::string_view alias);

}  // namespace opdiff
