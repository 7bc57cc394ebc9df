#include "harness/model/model_verdict.h"

namespace opdiff {

ModelVerdict::ModelVerdict(const ModelCheck& model_check, const std::vector<ModelFinding>& findings,
                           const std::set<Outcome>& failing)
    : has_findings(!findings.empty()),
      only_accepts(model_check.only_accepts),
      has_unknown_operators(model_check.has_unknown_operators),
      differs_from_host(model_check.differs_from_host) {
  for (const ModelFinding& each : findings) {
    const Outcome outcome = each.finding.outcome;
    ++findings_by_outcome[outcome];
    faults += failing.contains(outcome) ? 1 : 0;
    tolerated += !failing.contains(outcome) && outcome != Outcome::kDisputed ? 1 : 0;
  }
  const std::map<std::string, Outcome> blamed = outcomes_of_blamed(findings);
  for (const NodeVerdict& verdict : model_check.verdicts) {
    if (!verdict.ran) continue;
    // Such a node equals the reference under a reading that the specification allows.
    const bool is_disputed = verdict.is_blamed && blamed.at(verdict.title) == Outcome::kDisputed;
    ++nodes;
    verified +=
        verdict.assurance == Assurance::kVerified || (is_disputed && !verdict.gives_bad_output) ? 1
                                                                                                : 0;
    compared += verdict.assurance == Assurance::kCompared ? 1 : 0;
  }
}

void ModelVerdict::add(const ModelVerdict& other) {
  for (const auto& [outcome, count] : other.findings_by_outcome)
    findings_by_outcome[outcome] += count;
  for (const auto count : {&ModelVerdict::nodes, &ModelVerdict::verified, &ModelVerdict::compared,
                           &ModelVerdict::faults, &ModelVerdict::tolerated})
    this->*count += other.*count;
  for (const auto flag : {&ModelVerdict::has_findings, &ModelVerdict::only_accepts,
                          &ModelVerdict::has_unknown_operators, &ModelVerdict::differs_from_host})
    this->*flag = this->*flag || other.*flag;
}

ModelVerdict::Kind ModelVerdict::kind() const {
  if (faults > 0 || fails_for_exporter) return Kind::kFailed;
  return is_backend_verified() && exporter == PartyVerdict::kRight ? Kind::kPassed
                                                                   : Kind::kIncomplete;
}

bool ModelVerdict::is_backend_verified() const {
  return verified == nodes && nodes > 0 && faults == 0 && tolerated == 0 && !differs_from_host &&
         unsettled_data_sets == 0;
}

PartyVerdict ModelVerdict::backend() const {
  for (const Outcome outcome : kFailingOfAnyCase) {
    if (findings_by_outcome.contains(outcome)) return PartyVerdict::kWrong;
  }
  return is_backend_verified() ? PartyVerdict::kRight : PartyVerdict::kUnknown;
}

RunTotals ModelVerdict::totals() const {
  RunTotals totals{findings_by_outcome};
  if (fails_for_exporter) totals.without_finding = {Outcome::kMismatch};
  if (kind() == Kind::kIncomplete) totals.without_finding = {Outcome::kInconclusive};
  if (verified + compared == 0 && !only_accepts && !has_findings) totals.unjudged = {""};
  return totals;
}

std::map<std::string, Outcome> outcomes_of_blamed(const std::vector<ModelFinding>& findings) {
  std::map<std::string, Outcome> outcomes;
  for (const ModelFinding& each : findings) {
    for (const Problem* problem : each.places) {
      for (const std::string& title : problem->titles)
        outcomes.emplace(title, each.finding.outcome);
    }
  }
  return outcomes;
}

}  // namespace opdiff
