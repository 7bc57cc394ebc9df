#pragma once

#include "harness/triage/survey.h"

namespace opdiff {

struct RepairJob {
  std::unique_ptr<ModelSource> source;
  NamedTensors inputs;
  const Examination& examination;
  std::vector<Runner> hosts;
  std::set<Outcome> failing;
  bool may_fix_lengths;  // of symbolic axes, to those of `inputs`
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
};

// Checks, mends what fails, and checks the new file again, until nothing more can be done.
Repair repair_model(RepairJob job);

}  // namespace opdiff
