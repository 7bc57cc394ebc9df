#pragma once

#include "harness/campaign/results.h"
#include "harness/judge/pass_rule.h"
#include "targets/platform/files.h"
#include "targets/setup/prepared_target.h"

namespace opdiff {

struct TargetReport {
  TargetName target;
  std::string version{};  // as the backend gives it
  Results results{};
  Seconds timeout{};
  std::optional<PreparedTarget> prepared{};
  std::vector<ReasonToFail> reasons_to_fail{};
};

enum class Command { kTest, kRun, kGolden, kCheck };

// The settings and results of judging cases on targets. A model's check uses only the settings.
struct RunReport {
  Command command;
  Path folder;
  AccuracyPolicy policy{};  // the user's tolerance and profile
  std::set<Outcome> failing{};
  std::optional<uint64_t> seed{};  // set only if the cases are generated
  std::string shard{};
  int64_t shard_number = 1;
  int64_t shard_count = 1;
  Strings families{};  // named by the user
  Strings types{};
  bool is_realistic = false;
  int generator_version = 0;
  bool has_baseline = false;
  bool lists_all = false;  // this and the next are about the text only
  bool shows_features = false;
  std::vector<TargetReport> targets{};
  bool interrupted = false;

  [[nodiscard]] bool passed() const {
    return !interrupted && std::ranges::all_of(targets, [](const TargetReport& target) {
      return target.reasons_to_fail.empty();
    });
  }
  [[nodiscard]] Path results_file() const { return folder / "results.json"; }
  // The user's tolerance and profile, with the precision that the target declares.
  [[nodiscard]] AccuracyPolicy policy_for(const TargetName& target) const {
    AccuracyPolicy own{target.declared_precision(), policy.tolerance};
    own.precision.profile = policy.precision.profile;
    return own;
  }
};

}  // namespace opdiff
