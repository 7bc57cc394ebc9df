#pragma once

#include "targets/platform/process.h"
#include "targets/recipe/job.h"

namespace opdiff {

// Thrown where the recipe, and not the backend, keeps a case from being judged.
struct RecipeLimitation {
  std::string reason;
};

// Throws a Failure or a RecipeLimitation, unless the step's end and its log show success.
void require_success(const Completion& completion, const Recipe& recipe, const Job::Step& step,
                     Seconds timeout);

// The first group of the first match, or else the whole match. Empty if no line matches.
std::string first_match(const std::string& log, const Regex& pattern);

}  // namespace opdiff
