#pragma once

#include "harness/campaign/results.h"
#include "targets/platform/files.h"
#include "targets/setup/prepared_target.h"
#include "targets/setup/target_name.h"

namespace opdiff {

struct TargetReport {
  TargetName target;
  std::string version{};  // as the backend gives it
  Results results{};
  Seconds timeout{};
  std::optional<PreparedTarget> prepared{};
};

// All that one `test` or `run` has to tell.
struct RunReport {
  std::string command;
  Path folder;
  AccuracyPolicy policy{};         // the user's tolerance and profile
  std::optional<uint64_t> seed{};  // of generated cases
  std::string shard{};
  int64_t shard_number = 1;
  int64_t shard_count = 1;
  Strings families{};  // named by the user
  Strings types{};
  bool has_baseline = false;
  std::vector<TargetReport> targets{};
  bool interrupted = false;

  [[nodiscard]] AccuracyPolicy standard_for(const TargetName& target) const {
    AccuracyPolicy own{target.declared_precision(), policy.tolerance};
    own.precision.profile = policy.precision.profile;
    return own;
  }
};

}  // namespace opdiff
