#include "harness/judge/lab.h"

#include "fuzz/spec/line.h"

namespace opdiff {

const Trial* Lab::attempt(const Spec& spec) {
  const std::string line = to_line(spec);
  auto known = trials_.find(line);
  if (known == trials_.end()) {
    if (out_of_time()) return nullptr;
    std::optional<Trial> trial = Trial::of_valid(spec);
    if (!trial) return nullptr;
    const Seconds wait =
        hurried_ ? std::min(patience_, std::max(patience_ / 20, Seconds(0.25))) : patience_;
    if (!run(*trial, wait)) return nullptr;
    known = trials_.emplace(line, std::move(*trial)).first;
  }
  return &known->second;
}

const Trial* Lab::attempt_for(const Spec& spec, const SameCause& wanted) {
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

std::optional<Trial> Lab::repeat_afresh(const Trial& trial) {
  target_.restart();
  Trial again = trial;
  if (interrupted() || !run(again, patience_)) return std::nullopt;
  return again;
}

bool Lab::run(Trial& trial, Seconds patience) {
  try {
    conduct(
        trial, [&](const Case& test) { return target_.execute(test, patience); }, standard_);
    return true;
  } catch (const Interrupted&) {
    deadline_ = Clock::time_point::min();
    return false;
  }
}

}  // namespace opdiff
