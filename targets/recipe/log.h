#pragma once

#include "targets/recipe/recipe.h"
#include "targets/worker/process.h"

namespace opdiff {

// What a stage's end and its log say, if it is not success.
std::optional<Failure> failure_in(const Completion& completion, const Recipe& recipe,
                                  const std::string& stage, Seconds patience);

// The first group of the first match, or else the whole match. Empty if no line matches.
std::string first_match(const std::string& log, const std::regex& pattern);

}  // namespace opdiff
