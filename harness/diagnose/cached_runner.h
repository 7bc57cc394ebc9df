#pragma once

#include "harness/diagnose/diagnosis.h"
#include "harness/diagnose/memo.h"
#include "harness/judge/target_session.h"
#include "targets/platform/interrupt.h"

namespace opdiff {

// What diagnoses on one target have worked out. Each entry depends on its key and the backend
// alone, so using it saves time and changes no result.
struct DiagnosisCache {
  Memo<Execution> runs{8192};
  Memo<SharedDiagnosis> diagnoses{512};
  Memo<const FaultHypothesis*> precisions{1024};
};

// For an edited case. Empty if it is not valid, or if the edit has made it huge.
std::optional<Trial> trial_of_limited_size(const Spec& spec);

// Runs the case lines of one diagnosis until its deadline, and runs none of them twice.
class CachedRunner {
 public:
  explicit CachedRunner(const TargetSession& session,
                        Clock::time_point deadline = Clock::time_point::max(),
                        std::shared_ptr<DiagnosisCache> cache = std::make_shared<DiagnosisCache>())
      : session_(session), deadline_(deadline), cache_(std::move(cache)) {}

  [[nodiscard]] const AccuracyPolicy& policy() const { return session_.policy; }
  [[nodiscard]] bool out_of_time() const { return interrupted() || Clock::now() > deadline_; }
  [[nodiscard]] int64_t runs() const { return runs_; }
  [[nodiscard]] DiagnosisCache& cache() { return *cache_; }
  // Each crash since the last new worker, including those that did not happen a second time.
  [[nodiscard]] const std::vector<Failure>& crashes() const { return crashes_; }

  // The judged trial, which lives as long as this runner. Null if the spec is not valid, or if it
  // has not been run yet and the time is up.
  const Trial* attempt(const Spec& spec);
  // The same, but if its outputs are not `wanted`, other seeds are tried too, up to `seeds` in all.
  const Trial* attempt_for(const Spec& spec, const SameCause& wanted, int seeds);
  // From now on, waits only a fraction of the timeout, since each step of shrinking a hang hangs.
  void shorten_timeout() { has_short_timeout_ = true; }
  // Runs the trial's case in a new process, with the full timeout. Empty if that was interrupted.
  std::optional<Trial> in_new_worker(const Trial& trial);

 private:
  // Empty if the run was interrupted.
  std::optional<Trial> run(Trial trial, Seconds timeout, bool may_use_cache);

  TargetSession session_;
  Clock::time_point deadline_;
  std::shared_ptr<DiagnosisCache> cache_;
  bool has_short_timeout_ = false;
  int64_t runs_ = 0;
  std::vector<Failure> crashes_;
  std::map<std::string, std::optional<Trial>> trials_;  // by case line; empty if it is not valid
};

// The diagnosis that `describe` gives of a shrunk case, unless the runner's cache has it. It must
// depend only on the case, the diagnoses that were set aside and the id of a given cause.
SharedDiagnosis described_once(const Trial& shrunk, const Diagnoses& aside,
                               const std::string& cause, CachedRunner& runner,
                               const std::function<Diagnosis()>& describe);

}  // namespace opdiff
