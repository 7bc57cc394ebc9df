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
  using enum Deviation::Kind;
  const size_t calls = test.calls.size();
  Trial trial{std::nullopt, "", {std::move(test), std::vector<Tensors>(calls), {}}};
  trial.execution = std::move(execution);
  trial.is_held_to_host = true;
  for (size_t call = 0; !trial.execution.failure && call < calls; ++call) {
    const Tensors& actual = trial.execution.outputs.at(call);
    Bounds& bounds = trial.bounds.emplace_back();
    for (const Tensor& tensor : expected.at(call)) bounds.push_back(finite_where_it_is(tensor));
    if (actual.empty()) continue;
    if (actual.size() != trial.graph().outputs.size())
      trial.deviations.push_back({kCount, call, 0});
    for (size_t k = 0; actual.size() == bounds.size() && k < bounds.size(); ++k) {
      if (!same_form(bounds[k], actual[k])) {
        trial.deviations.push_back(
            {bounds[k].nominal().type() == actual[k].type() ? kShape : kType, call, k});
      } else if (Ints wrong = actual[k].type_info().is_float()
                                  ? wrong_positions(bounds[k], actual[k])
                                  : Ints{};
                 !wrong.empty()) {
        trial.deviations.push_back({kValues, call, k, std::move(wrong)});
      }
    }
  }
  if (!trial.deviations.empty()) trial.outcome = Outcome::kMismatch;
  return trial;
}

}  // namespace opdiff
