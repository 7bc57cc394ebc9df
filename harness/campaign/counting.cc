#include "harness/campaign/counting.h"

#include "golden/digest.h"

namespace opdiff {
namespace {

void compare_with_baseline(const CaseResult& result, int64_t entry, const Plan& plan,
                           Results& results) {
  if (!plan.outcome_before || result.replaced) return;
  const std::optional<Outcome> before =
      plan.outcome_before(result.trial.title, plan.number_over_all_shards(result.number));
  if (!before || !is_loss(*before, result.verdict.outcome)) return;
  // A known overrun may spare a case in one run, and not in the next.
  if (entry >= 0 && results.log[entry].sighting.is_known &&
      results.log[entry].diagnosis->damages_memory)
    return;
  results.count_loss({result.trial.title, *before, result.verdict.outcome, entry});
}

}  // namespace

int64_t size_of(const Trial& trial) {
  int64_t elements = trial.output_elements();
  for (const auto& constant : trial.graph().constants) elements += constant.second.size();
  for (const auto& input : trial.built.test.calls.at(0)) elements += input.second.size();
  return elements;
}

void count_case(const CaseResult& result, const Plan& plan, Results& results) {
  const Trial& trial = result.trial;
  const Outcome outcome = result.verdict.outcome;
  const int64_t entry = result.explained_by ? static_cast<int64_t>(*result.explained_by) : -1;
  const bool is_undiagnosed = trial.failed() && entry < 0;
  if (entry >= 0) results.log[entry].sighting.add(trial, *results.log[entry].diagnosis);
  ++results.by_family[trial.family()].by_size[size_of(trial)][outcome];
  // An interrupt leaves an undiagnosed failure without a record. A resumed campaign then runs it
  // again, and can diagnose it.
  if (plan.keeps_records && !(interrupted() && is_undiagnosed))
    results.unsaved.push_back({result.number, digest_of_line(trial.title), trial.family(),
                               size_of(trial), outcome, entry});
  const bool bit_exact = outcome == Outcome::kPass && trial.bit_exact();
  results.bit_exact += bit_exact ? 1 : 0;
  results.profiles.add(trial, outcome);
  if (is_undiagnosed) ++results.undiagnosed[outcome];
  results.extra_runs += result.extra_runs;
  results.replaced += result.replaced ? 1 : 0;
  results.count_limitation(trial.execution.limitation);
  compare_with_baseline(result, entry, plan, results);
  if (!plan.generated)
    results.verdicts.insert({result.number,
                             {trial.title, outcome, bit_exact, result.explained_by,
                              trial.execution.placement.describe(), trial.execution.limitation,
                              trial.spec.has_value()}});
}

}  // namespace opdiff
