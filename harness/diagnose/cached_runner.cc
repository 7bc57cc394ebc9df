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
    const Seconds full = session_.timeout;
    const Seconds brief = std::min(full, std::max(full / 20, Seconds(0.25)));
    trial = run(std::move(*trial), has_short_timeout_ ? brief : full);
    if (!trial) return nullptr;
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

std::optional<bool> CachedRunner::repeats_in_new_worker(const Trial& trial,
                                                        const SameCause& same_cause) {
  return session_.repeats_in_new_worker(
      [&] { return interrupted() ? std::nullopt : run(trial, session_.timeout); }, same_cause);
}

std::optional<Trial> CachedRunner::run(Trial trial, Seconds timeout) {
  try {
    run_and_judge(
        trial, [&](const Case& test) { return session_.target.execute(test, timeout); }, policy());
    return trial;
  } catch (const Interrupted&) {
    deadline_ = Clock::time_point::min();
    return std::nullopt;
  }
}

}  // namespace opdiff
