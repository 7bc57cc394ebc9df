#pragma once

#include "targets/target.h"

namespace opdiff {

// Equal for failures that differ only in sizes, names, types and other values from the model.
std::string signature_of(const Failure& failure);

// Whether crashes of similar cases look like damaged memory: they come when the model is freed, or
// with different signals or at different stages.
bool are_from_damaged_memory(const std::vector<Failure>& crashes);

// The part of a backend's message that says what is wrong, on one short line.
std::string gist_of(const std::string& message);

}  // namespace opdiff
