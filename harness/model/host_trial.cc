#include "harness/model/host_trial.h"

#include <cfloat>
#include <cmath>

namespace opdiff {
namespace {

Bound finite_where_it_is(const Tensor& expected) {
  Intervals ranges(expected.size(), Interval::unbounded());
  for (int64_t i = 0; expected.type_info().is_float() && i < expected.size(); ++i) {
    if (std::isfinite(expected.real_at(i))) ranges[i] = {-DBL_MAX, DBL_MAX};
  }
  return {expected, std::move(ranges)};
}

}  // namespace

Trial held_to_host(Case test, Execution execution, const std::vector<Tensors>& expected) {
  Trial trial = Trial::without_reference(std::move(test), std::move(execution));
  trial.is_held_to_host = true;
  for (size_t call = 0; !trial.execution.failure && call < trial.built.test.calls.size(); ++call) {
    Bounds& bounds = trial.bounds.emplace_back();
    for (const Tensor& tensor : expected.at(call)) bounds.push_back(finite_where_it_is(tensor));
    if (!trial.execution.outputs.at(call).empty()) add_deviations(trial, call);
  }
  trial.outcome = trial.deviations.empty() ? Outcome::kInconclusive : Outcome::kMismatch;
  return trial;
}

}  // namespace opdiff
