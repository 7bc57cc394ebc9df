#pragma once

#include "harness/judge/pass_rule.h"
#include "harness/model/exporter_check.h"
#include "harness/model/reproducer.h"

namespace opdiff {

// What `check`, `fix` and `bench` conclude about a model.
struct ModelVerdict {
  enum class Kind { kPassed, kIncomplete, kFailed };

  // Only the findings with one of the `failing` outcomes fail the model.
  ModelVerdict(const ModelCheck& model_check, const std::vector<ModelFinding>& findings,
               const std::set<Outcome>& failing);
  ModelVerdict() = default;

  // Adds the verdict on another graph of the same file.
  void add(const ModelVerdict& other);

  [[nodiscard]] Kind kind() const;
  // The exporter plays no part in this. A refusal or a fallback leaves it unknown.
  [[nodiscard]] PartyVerdict backend() const;
  // For the pass rule, an incomplete verdict counts as an inconclusive case.
  [[nodiscard]] RunTotals totals() const;

  int64_t nodes = 0;  // those that ran, without Constant nodes
  int64_t verified = 0;
  int64_t compared = 0;
  std::map<Outcome, int64_t> findings_by_outcome{};
  int64_t faults = 0;     // findings with a failing outcome
  int64_t tolerated = 0;  // findings that show a fault, but whose outcome is not failing
  bool has_findings = false;
  bool only_accepts = false;
  bool has_unknown_operators = false;
  bool differs_from_host = false;
  int64_t unsettled_data_sets = 0;
  PartyVerdict exporter = PartyVerdict::kRight;  // also where no outputs were expected
  bool fails_for_exporter = false;               // it is wrong, and mismatches are failing

 private:
  [[nodiscard]] bool is_backend_verified() const;
};

// The outcome of each blamed node's finding, by the node's title.
std::map<std::string, Outcome> outcomes_of_blamed(const std::vector<ModelFinding>& findings);

}  // namespace opdiff
