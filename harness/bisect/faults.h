#pragma once

#include "harness/bisect/search.h"
#include "harness/diagnose/diagnosis.h"

// Tells the fault that a search is looking for from other ways in which a release fails.
namespace opdiff {

// A fault, in terms that last from one release to the next.
struct ReleaseFault {
  Outcome outcome;
  std::string key;  // the id of a named cause, or the words of a refusal; empty if it has neither
  std::string text;
  std::set<std::string> nodes{};  // in a model, by their titles; empty for a whole case
  bool is_held_to_host = false;

  static ReleaseFault of(const Diagnosis& diagnosis, std::string text);

  [[nodiscard]] bool overlaps(const ReleaseFault& other) const;
  [[nodiscard]] bool is_same_as(const ReleaseFault& other) const;
};

// What one release did with a case.
struct ReleaseRun {
  std::vector<ReleaseFault> faults{};  // the gravest first
  bool ran = false;                    // as a whole, to its end
  bool is_verified = false;            // all of its values are right
  std::string limitation{};
  // Of a model, by their titles.
  std::set<std::string> verified_nodes{};
  std::set<std::string> compared_nodes{};
};

// A release is bad if it has the `sought` fault, and good if it is shown to be without it. With no
// such fault, any failure is bad.
ReleaseVerdict verdict_on(const ReleaseRun& run, const std::optional<ReleaseFault>& sought);

}  // namespace opdiff
