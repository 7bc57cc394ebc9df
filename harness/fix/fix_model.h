#pragma once

#include "harness/fix/fix_nodes.h"
#include "harness/model/model_check.h"
#include "harness/model/model_verdict.h"

namespace opdiff {

struct FixJob {
  const ModelSource& source;
  NamedTensors inputs;
  std::string signature;  // the TFLite signature of `source`; empty for the main graph
  const TargetSession& target_session;
  std::vector<Runner> hosts;
  std::set<Outcome> failing;
  bool may_fix_lengths;     // may give symbolic axes the lengths that they have in `inputs`
  std::string scope{};      // goes before each node's title
  bool is_cut_out = false;  // as in CheckJob
  // Gets the first check, if that found a fault, before its cause is looked for.
  std::function<void(const ModelCheck&)> on_faults = [](const ModelCheck&) {};
};

struct FixResult {
  struct Step {
    Strings nodes;
    std::shared_ptr<const Finding> finding;  // of their problem
    Strings rewrites{};                      // empty: nothing worked
    std::vector<FailedRewrite> tried{};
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

// Checks the model, rewrites what fails, and checks the new file again, until nothing more can be
// done.
FixResult fix_model(const FixJob& job);

// Whether a rewrite applies to the nodes of any finding with a failing outcome. `source` is the
// model that they are from.
bool has_rewrite_to_try(const std::vector<ModelFinding>& findings, const std::set<Outcome>& failing,
                        const ModelSource& source);

}  // namespace opdiff
