#pragma once

#include "harness/model/reproducer.h"

namespace opdiff {

// What `check`, `fix` and `bench` conclude about a model.
struct ModelVerdict {
  enum class Kind { kPassed, kIncomplete, kFailed };

  // Only the findings with one of the `failing` outcomes fail the model.
  ModelVerdict(const ModelCheck& model_check, const std::vector<ModelFinding>& findings,
               const std::set<Outcome>& failing);
  ModelVerdict() = default;

  // Takes in the verdict on another graph of the same file.
  void add(const ModelVerdict& other);

  [[nodiscard]] Kind kind() const;
  // A failed model, one of which nothing is known, and an incomplete one if the user asks for that.
  [[nodiscard]] bool fails_the_command(const std::set<Outcome>& failing) const;

  int64_t nodes = 0;  // that ran, without Constant
  int64_t verified = 0;
  int64_t compared = 0;
  int64_t faults = 0;
  int64_t tolerated = 0;  // findings that show a fault, but not of a failing outcome
  bool has_findings = false;
  bool only_accepts = false;
  bool differs_from_host = false;
};

// The outcome of each blamed node's finding, by the node's title.
std::map<std::string, Outcome> outcomes_of_blamed(const std::vector<ModelFinding>& findings);

}  // namespace opdiff
