#pragma once

#include "harness/findings/finding.h"
#include "harness/model/model_check.h"

namespace opdiff {

// One cause in a user's model, with every place that has it.
struct ModelFinding {
  // How much of the user's model the finding's case reveals.
  enum class Sharing {
    kSynthetic,        // `finding` holds nothing of the user's, and fails in a fresh process
    kNeedsRealValues,  // it holds the real ones, or private operators, under new names
    kNone,             // it cannot be anonymised, so it holds the piece itself
    kMayBeInvalid,     // the same, where the host refuses the piece too
  };

  Finding finding;
  Sharing sharing;
  std::vector<const Problem*> places;

  // The finding, with the size of the errors that the user's own nodes have.
  [[nodiscard]] Finding as_in_model() const;
};

// Names each problem's cause, and builds the smallest case that shows it. `host` tells whether a
// case that the reference cannot compute is valid.
std::vector<ModelFinding> explain_problems(const std::vector<Problem>& problems,
                                           const TargetSession& target_session, const Runner& host);

}  // namespace opdiff
