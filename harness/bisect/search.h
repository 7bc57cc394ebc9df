#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace opdiff {

// What one release does with the case.
struct ReleaseVerdict {
  // A release is skipped if it cannot tell whether the fault is there.
  enum class State { kGood, kBad, kSkipped };

  State state;
  std::string outcome;            // a case's outcome, or "not_installed" or "error"
  std::string note{};             // the cause, or why it was skipped
  std::optional<double> ratio{};  // of the metric, over the good release's

  // The note of a refusal begins with its outcome already.
  [[nodiscard]] std::string text() const {
    if (note.empty()) return outcome;
    return note.starts_with(outcome) ? note : outcome + ": " + note;
  }
};

// The verdicts on releases in a row, from a good one to a bad one. Most are never tried.
using ReleaseVerdicts = std::vector<std::optional<ReleaseVerdict>>;

// Places in that row. Any release between the two was skipped.
struct ReleaseRange {
  size_t last_good;
  size_t first_bad;
};

// Binary search, which adds each verdict that it gets from `judge` to `verdicts`.
ReleaseRange search_releases(ReleaseVerdicts& verdicts,
                             const std::function<ReleaseVerdict(size_t)>& judge);

}  // namespace opdiff
