#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace opdiff {

// The bytes choose a small case, and edit its values into ties, cancellations, saturated gates,
// subnormals and non-finite values. Returns the case's line if the fast path and the definition
// then differ in any bit, and otherwise nothing.
std::string fast_path_disagreement(std::span<const uint8_t> bytes);

}  // namespace opdiff
