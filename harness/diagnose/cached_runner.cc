#include "harness/diagnose/cached_runner.h"

#include "fuzz/case/line.h"
#include "fuzz/case/size_limit.h"

namespace opdiff {
namespace {

// Only small cases come up in several diagnoses.
constexpr int64_t kMostElementsCached = 256;

}  // namespace

std::optional<Trial> trial_of_limited_size(const Spec& spec) {
  const SizeLimit limit;
  return Trial::of_valid(spec);
}

const Trial* CachedRunner::attempt(const Spec& spec) {
  const std::string line = to_line(spec);
  auto known = trials_.find(line);
  if (known == trials_.end()) {
    if (out_of_time()) return nullptr;
    std::optional<Trial> trial = trial_of_limited_size(spec);
    if (trial) {
      const Seconds timeout = has_short_timeout_ ? session_.short_timeout() : session_.timeout;
      trial = run(std::move(*trial), timeout, true);
      if (!trial) return nullptr;
      if (trial->outcome == Outcome::kTimeout) shorten_timeout();
    }
    known = trials_.emplace(line, std::move(trial)).first;
  }
  return known->second ? &*known->second : nullptr;
}

const Trial* CachedRunner::attempt_for(const Spec& spec, const SameCause& wanted, int seeds) {
  const Trial* first = attempt(spec);
  if (!first || first->execution.failure || wanted(*first)) return first;
  Spec reseeded = spec;
  for (int seed = 1; seed < seeds; ++seed) {
    reseeded.common.set("seed", seed);
    const Trial* trial = attempt(reseeded);
    if (trial && wanted(*trial)) return trial;
  }
  return first;
}

std::optional<Trial> CachedRunner::in_new_worker(const Trial& trial) {
  if (interrupted()) return std::nullopt;
  session_.target.restart();
  crashes_.clear();
  return run(trial, session_.timeout, false);
}

std::optional<Trial> CachedRunner::run(Trial trial, Seconds timeout, bool may_use_cache) {
  may_use_cache = may_use_cache && trial.output_elements() <= kMostElementsCached;
  const Runner runner = [&](const Case& test) {
    // A case and its twin with more outputs have the same line.
    const std::string key = fmt::format("{} {}", test.graph.outputs.size(), trial.title);
    if (may_use_cache) {
      if (std::optional<Execution> known = cache_->runs.find(key)) return std::move(*known);
    }
    ++runs_;
    Execution execution = session_.execute(test, timeout, &crashes_);
    const bool died = execution.failure && execution.failure->kind >= Failure::Kind::kCrash;
    if (may_use_cache && !died) cache_->runs.keep(key, execution);
    return execution;
  };
  try {
    run_and_judge(trial, runner, policy());
    return trial;
  } catch (const Interrupted&) {
    deadline_ = Clock::time_point::min();
    return std::nullopt;
  }
}

SharedDiagnosis described_once(const Trial& shrunk, const Diagnoses& aside,
                               const std::string& cause, CachedRunner& runner,
                               const std::function<Diagnosis()>& describe) {
  Strings parts{shrunk.title, std::string(name_of(shrunk.outcome)), cause};
  for (const SharedDiagnosis& each : aside) parts.push_back(each->trial.title);
  const std::string key = join(parts, "\n");
  if (const auto known = shrunk.spec ? runner.cache().diagnoses.find(key) : std::nullopt)
    return *known;
  auto diagnosis = std::make_shared<Diagnosis>(describe());
  diagnosis->shrunk = !shrunk.spec || !runner.out_of_time();
  if (shrunk.spec && diagnosis->shrunk && diagnosis->trial.title == shrunk.title)
    runner.cache().diagnoses.keep(key, diagnosis);
  return diagnosis;
}

}  // namespace opdiff
