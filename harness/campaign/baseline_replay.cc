#include "harness/campaign/baseline_replay.h"

#include "fuzz/case/line.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/explain.h"
#include "harness/diagnose/signature.h"
#include "harness/findings/grouping.h"

namespace opdiff {
namespace {

struct Replay {
  Spec spec;
  Outcome before;
  const KnownFinding* known = nullptr;  // if it is one of that finding's cases
  const ValueSample* sample = nullptr;

  std::optional<Trial> trial{};  // kept only if it failed
  CaseVerdict verdict{Outcome::kInconclusive};
  Diagnoses diagnoses{};

  [[nodiscard]] bool has_other_values() const {
    return sample && verdict.outcome == before && !sample->agrees_with(sample_of(*trial));
  }
};

void run(Replay& replay, const std::set<Outcome>& failing, const Plan& plan, Target& target) {
  CachedRunner runner({target, plan.policy, plan.timeout}, Clock::time_point::max(), plan.cache);
  const Trial* trial = runner.attempt(replay.spec);
  if (!trial) return;
  replay.verdict = verdict_of(*trial, runner);
  if (!trial->failed()) return;
  replay.trial = *trial;
  if (replay.known && (!trial->execution.failure || failing.contains(trial->outcome)))
    replay.diagnoses = diagnose(*trial, replay.verdict, runner);
}

// An entry's later cases may be milder symptoms of its fault, such as a refusal by the next node.
// And a case of an overrun may give wrong values in one run, and crash in the next.
bool fails_as_before(const Replay& replay) {
  const Outcome now = replay.verdict.outcome;
  const bool is_overrun = !replay.diagnoses.empty() && replay.diagnoses.back()->damages_memory;
  return now == replay.before || (is_overrun && std::max(replay.before, now) <= Outcome::kCrash) ||
         (now > replay.before && replay.spec != replay.known->cases.front());
}

// Gives the place of the diagnosis that accounts for a lost case, and makes one if there is none.
int64_t diagnose_loss(const Replay& replay, DiagnosisLog& log, const Plan& plan,
                      WorkerPool& workers) {
  if (!replay.trial) return -1;
  std::optional<size_t> place =
      explaining(diagnoses_in(log), *replay.trial, replay.verdict.outcome, plan.policy);
  workers.for_each(place ? 0 : 1, [&](size_t /*task*/, Target& target) {
    CachedRunner runner({target, plan.policy, plan.timeout}, Clock::time_point::max(), plan.cache);
    const SharedDiagnosis diagnosis = diagnose(*replay.trial, replay.verdict, runner).back();
    place = place_in(log, *diagnosis).value_or(log.size());
    if (place == log.size()) log.push_back({diagnosis, replay.trial->title});
  });
  if (!place) return -1;
  log[*place].sighting.add(*replay.trial, *log[*place].diagnosis);
  return static_cast<int64_t>(*place);
}

}  // namespace

bool BaselineReplay::knows(const Diagnosis& diagnosis, const AccuracyPolicy& policy) const {
  // A precision or a reading is the same in every operator, but a fault in another one is news.
  const bool spans_operators = diagnosis.hypothesis && diagnosis.outcome != Outcome::kMismatch;
  const auto is_same = [&](const LogEntry& entry) {
    const Diagnosis& other = *entry.diagnosis;
    const bool is_alike = other.outcome == diagnosis.outcome &&
                          (spans_operators || other.trial.family() == diagnosis.trial.family());
    // A new symptom of a named fault may be a second fault in the same cases.
    if (lists_symptoms && other.hypothesis && !diagnosis.hypothesis) return false;
    return (is_alike || other.damages_memory || diagnosis.damages_memory) &&
           have_one_cause(other, diagnosis, policy);
  };
  return later_cases.contains(diagnosis.trial.title) || std::ranges::any_of(known, is_same) ||
         std::ranges::any_of(failures, [&](const Trial& failed) {
           return failed.outcome == diagnosis.outcome &&
                  signature_of(*failed.execution.failure) == diagnosis.signature &&
                  diagnosis.trigger.matches(failed.traits);
         });
}

BaselineReplay replay_baseline(const Baseline& baseline, const std::vector<Spec>& worked,
                               const std::set<Outcome>& failing, const Plan& plan,
                               WorkerPool& workers) {
  std::vector<Replay> replays;
  for (const KnownFinding& known : baseline.known) {
    for (const Spec& spec : known.cases) replays.push_back({spec, known.outcome, &known});
    for (const ValueSample& sample : known.samples)
      replays.push_back({parse_line(sample.line), Outcome::kMismatch, nullptr, &sample});
  }
  for (const Spec& spec : worked) replays.push_back({spec, Outcome::kPass});
  workers.for_each(replays.size(),
                   [&](size_t i, Target& target) { run(replays[i], failing, plan, target); });

  BaselineReplay replayed;
  replayed.lists_symptoms = !baseline.worked.empty();
  Results& results = replayed.results;
  std::set<const KnownFinding*> present;
  for (Replay& each : replays) {
    // Only a baseline that records what worked also holds the backend to its readings.
    if (each.has_other_values() ||
        (!baseline.worked.empty() && is_loss(each.before, each.verdict.outcome))) {
      results.count_loss({to_line(each.spec), each.before, each.verdict.outcome,
                          diagnose_loss(each, results.log, plan, workers)});
    } else if (each.known && each.trial && !fails_as_before(each) && !each.diagnoses.empty()) {
      // The case of a known finding has another fault now.
      if (!place_in(results.log, *each.diagnoses.back()))
        results.log.push_back({each.diagnoses.back(), each.trial->title, {.cases = 1}});
    }
    if (!each.known || !each.trial || !fails_as_before(each)) continue;
    present.insert(each.known);
    if (each.spec != each.known->cases.front()) replayed.later_cases.insert(to_line(each.spec));
    if (each.diagnoses.empty()) replayed.failures.push_back(std::move(*each.trial));
    for (const SharedDiagnosis& diagnosis : each.diagnoses) {
      if (!place_in(replayed.known, *diagnosis))
        replayed.known.push_back({diagnosis, to_line(each.spec), {.cases = 1, .is_known = true}});
    }
  }
  if (interrupted()) throw Interrupted{};
  for (const KnownFinding& known : baseline.known) {
    if (!present.contains(&known) && !known.cases.empty())
      results.gone[known.id] =
          fmt::format("{} {}: {}", name_of(known.outcome), known.op, known.cause);
  }
  return replayed;
}

}  // namespace opdiff
