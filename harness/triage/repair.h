#pragma once

#include "harness/triage/model_verdict.h"
#include "harness/triage/survey.h"

namespace opdiff {

struct RepairJob {
  std::unique_ptr<ModelSource> source;
  NamedTensors inputs;
  std::string signature;  // that `source` is of; empty for the main graph
  const Examination& examination;
  std::vector<Runner> hosts;
  std::set<Outcome> failing;
  bool may_fix_lengths;     // of symbolic axes, to those of `inputs`
  std::string scope{};      // goes before each node's title
  bool is_cut_out = false;  // as for a survey
};

struct Repair {
  struct Step {
    Strings nodes;
    Outcome outcome;
    std::string cause;
    Strings rewrites{};  // empty: nothing worked
    Strings tried{};
  };

  std::string model{};  // empty if nothing was changed
  std::vector<Step> done{};
  std::vector<Step> left{};
  Strings interface_changes{};
  bool is_bit_identical = true;
  Strings notes{};
  int64_t partitions = 0;
  ModelVerdict verdict{};  // of the last check
};

// Checks, mends what fails, and checks the new file again, until nothing more can be done.
Repair repair_model(RepairJob job);

}  // namespace opdiff
