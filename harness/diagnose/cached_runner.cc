#include "harness/diagnose/cached_runner.h"

#include "fuzz/case/line.h"

namespace opdiff {

const Trial* CachedRunner::attempt(const Spec& spec) {
  const std::string line = to_line(spec);
  auto known = trials_.find(line);
  if (known == trials_.end()) {
    if (out_of_time()) return nullptr;
    std::optional<Trial> trial = Trial::of_valid(spec);
    if (!trial) return nullptr;
    const Seconds wait =
        hurried_ ? std::min(timeout_, std::max(timeout_ / 20, Seconds(0.25))) : timeout_;
    if (!run(*trial, wait)) return nullptr;
    known = trials_.emplace(line, std::move(*trial)).first;
  }
  return &known->second;
}

const Trial* CachedRunner::attempt_for(const Spec& spec, const SameCause& wanted) {
  const Trial* first = attempt(spec);
  if (!first || first->execution.failure || wanted(*first)) return first;
  Spec reseeded = spec;
  for (int seed = 1; seed < value_tries_; ++seed) {
    reseeded.common.set("seed", seed);
    const Trial* trial = attempt(reseeded);
    if (trial && wanted(*trial)) return trial;
  }
  return first;
}

std::optional<Trial> CachedRunner::repeat_in_new_worker(const Trial& trial) {
  target_.restart();
  Trial again = trial;
  if (interrupted() || !run(again, timeout_)) return std::nullopt;
  return again;
}

bool CachedRunner::run(Trial& trial, Seconds timeout) {
  try {
    run_and_judge(
        trial, [&](const Case& test) { return target_.execute(test, timeout); }, policy_);
    return true;
  } catch (const Interrupted&) {
    deadline_ = Clock::time_point::min();
    return false;
  }
}

}  // namespace opdiff
