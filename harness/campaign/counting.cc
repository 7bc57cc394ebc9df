#include "harness/campaign/counting.h"

#include "golden/digest.h"
#include "targets/platform/interrupt.h"

namespace opdiff {

int64_t size_of(const Trial& trial) {
  int64_t elements = trial.output_elements();
  for (const auto& constant : trial.graph().constants) elements += constant.second.size();
  for (const auto& input : trial.built.test.calls.at(0)) elements += input.second.size();
  return elements;
}

void count_case(const CaseResult& case_result, const Plan& plan, Results& results) {
  const Trial& trial = case_result.trial;
  Outcome outcome = trial.outcome;
  if (case_result.finding) {
    if (!trial.execution.failure)
      outcome = results.known_findings.findings()[*case_result.finding].outcome;
    Sighting& sighting = results.sightings[*case_result.finding];
    ++sighting.cases;
    for (const Feature& feature : trial.spec ? features_in(*trial.spec) : Features{})
      ++sighting.features[feature];
  }
  if (!case_result.counted) return;
  ++results.by_family[trial.family()].by_size[size_of(trial)][outcome];
  // An interrupt leaves an undiagnosed failure without a record. A resumed campaign then runs it
  // again, and can diagnose it.
  if (plan.keeps_records && !(interrupted() && trial.failed() && !case_result.finding))
    results.unsaved.push_back(
        {case_result.number, digest_of_line(trial.title), trial.family(), size_of(trial), outcome,
         case_result.finding ? static_cast<int64_t>(*case_result.finding) : -1});
  const bool bit_exact = outcome == Outcome::kPass && trial.bit_exact();
  results.bit_exact += bit_exact ? 1 : 0;
  results.profiles.add(trial, outcome);
  results.undiagnosed += trial.failed() && !case_result.finding ? 1 : 0;
  results.count_limitation(trial.execution.limitation);
  if (!plan.generated)
    results.verdicts.insert({case_result.number,
                             {trial.title, outcome, bit_exact, case_result.finding,
                              trial.execution.placement.describe(), trial.execution.limitation}});
}

}  // namespace opdiff
