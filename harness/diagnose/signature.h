#pragma once

#include "targets/target.h"

namespace opdiff {

// Equal for failures that differ only in sizes, names, types and other values from the model.
std::string signature_of(const Failure& failure);

// The part of a backend's message that says what is wrong, on one short line.
std::string gist_of(const std::string& message);

}  // namespace opdiff
