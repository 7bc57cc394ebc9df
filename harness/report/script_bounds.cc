#include "harness/report/script_bounds.h"

namespace opdiff {

// The trial's bounds restart each step from the backend's own faulty outputs, so they could reject
// a fixed backend too. They are used only if bounds from the inputs alone cannot show the fault.
std::vector<Bounds> script_bounds(const Trial& trial, const AccuracyPolicy& policy) {
  if (trial.is_held_to_host) return trial.bounds;
  if (trial.built.expected.at(0).empty()) return std::vector<Bounds>(trial.built.test.calls.size());
  std::vector<Bounds> free;
  bool shows_fault = trial.deviations.empty();
  CallBounds allowed(trial.held_to(policy));
  for (const NamedTensors& inputs : trial.built.test.calls) {
    free.push_back(allowed.next(trial.graph(), inputs));
    shows_fault = shows_fault || !admits(free.back(), trial.execution.outputs[free.size() - 1]);
  }
  return shows_fault ? free : trial.bounds;
}

}  // namespace opdiff
