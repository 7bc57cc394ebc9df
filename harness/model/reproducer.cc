#include "harness/model/reproducer.h"

#include <algorithm>

#include "fuzz/case/as_line.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/hypothesis_tester.h"
#include "harness/diagnose/signature.h"
#include "harness/model/anonymize.h"
#include "harness/model/host_trial.h"
#include "harness/model/piece_verdict.h"
#include "harness/model/product_overflow.h"
#include "harness/model/public_values.h"
#include "harness/model/shrink_subgraph.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr std::chrono::seconds kLongestDiagnosis{20};
constexpr int kRepeatsTakenAsOneCause = 3;
constexpr int64_t kMostElementsOfALine = 1 << 20;

std::string operators_of(const Graph& graph) {
  Strings names;
  for (const Node& node : graph.nodes) {
    const std::string name(without_prefix(node.op_type));
    if (!contains(names, name)) names.push_back(name);
  }
  return join(names, ", ");
}

// Runs another case, and judges it as `model` was judged. Empty if it cannot be.
std::optional<Trial> run_like(const Trial& model, const Case& test,
                              const TargetSession& target_session, const Runner& host) {
  if (model.is_held_to_host) {
    const Execution on_host = host(test);
    if (on_host.failure || !on_host.limitation.empty()) return std::nullopt;
    return held_to_host(test, target_session.run(test), on_host.outputs);
  }
  std::optional<Trial> trial = judge_if_able(test, target_session);
  if (trial || !model.execution.failure) return trial;
  return Trial::without_reference(test, target_session.run(test));
}

// Whether the named cause accounts for the wrong values of the trial.
bool explains(const Finding& finding, const Trial& trial, const AccuracyPolicy& policy) {
  return finding.hypothesis && !trial.execution.failure && !trial.is_held_to_host &&
         HypothesisTester(trial, policy).fits_beside(*finding.hypothesis, {});
}

// Finds the cause of one problem, and a case that shows it with as little of the user's model as
// possible. It tries a case line, then the same nodes with made-up values, then the real values.
class Reproducer {
 public:
  Reproducer(const Trial& real, const TargetSession& target_session, const Runner& host)
      : real_(real),
        target_session_(target_session),
        host_(host),
        runner_(target_session,
                std::min(Clock::now() + kLongestDiagnosis, target_session.deadline)) {}

  ModelFinding find() {
    using enum ModelFinding::Sharing;
    if (std::optional<Finding> finding = from_line()) return {std::move(*finding), kSynthetic, {}};
    const Case& piece = real_.built.test;
    if (std::ranges::any_of(piece.graph.nodes, &Node::calls_function))
      return {conclude(real_), kNone, {}};
    std::optional<Trial> renamed = attempt(anonymize(piece, true));
    if (!renamed) return {conclude(real_), kNone, {}};
    is_valid_ = is_valid(*renamed);
    if (!is_valid_ && real_.outcome == Outcome::kRefused && !target_session_.is_predicted)
      return {conclude(real_), kMayBeInvalid, {}};
    Finding with_real_values = conclude(std::move(*renamed));
    // A small case fits many causes by chance, so it must have the cause of the real nodes.
    std::vector<Trial> trail =
        has_only_public_operators(piece.graph) ? shrinking_trail() : std::vector<Trial>{};
    if (const FaultHypothesis* precision = common_precision(with_real_values, trail)) {
      Finding finding = conclude(trail.back());
      finding.hypothesis = precision;
      finding.outcome = precision->outcome;
      finding.largest_error = largest_error({&finding.trial});
      finding.names_operators = false;
      return {std::move(finding), kSynthetic, {}};
    }
    for (; !trail.empty(); trail.pop_back()) {
      Finding finding = conclude(std::move(trail.back()));
      if (finding.hypothesis == with_real_values.hypothesis ||
          (trail.size() == 1 && finding.outcome == with_real_values.outcome &&
           (!finding.hypothesis || explains(finding, real_, target_session_.policy))))
        return {std::move(finding), kSynthetic, {}};
    }
    with_real_values.holds_real_values = true;
    return {std::move(with_real_values), kNeedsRealValues, {}};
  }

  // For real nodes whose products overflow. Each shorter case must pass the same experiment.
  ModelFinding of_product_overflow() {
    using enum ModelFinding::Sharing;
    std::vector<Trial> trail =
        has_only_public_operators(real_.graph()) ? shrinking_trail() : std::vector<Trial>{};
    while (!trail.empty() && !has_product_overflow(trail.back(), target_session_)) trail.pop_back();
    std::optional<Trial> shown =
        trail.empty() ? attempt(anonymize(real_.built.test, true)) : trail.back();
    const ModelFinding::Sharing sharing = !trail.empty() ? kSynthetic
                                          : shown        ? kNeedsRealValues
                                                         : kNone;
    if (!shown) shown = real_;
    shown->title = operators_of(shown->graph());
    Finding finding(diagnosis_as_it_is(*shown));
    finding.hypothesis = &product_overflow();
    finding.holds_real_values = sharing == kNeedsRealValues;
    return {std::move(finding), sharing, {}};
  }

 private:
  // A finer precision than the true one may fit a long sum, whose bound is wide, or by chance a
  // single product. So it must fit the real nodes and every size that they were shrunk through.
  [[nodiscard]] const FaultHypothesis* common_precision(const Finding& real,
                                                        const std::vector<Trial>& trail) const {
    if (trail.empty() || !real.hypothesis || !real.hypothesis->precision) return nullptr;
    for (const FaultHypothesis* suspect :
         HypothesisTester(real.trial, target_session_.policy).suspects(Outcome::kImprecise, {})) {
      if (std::ranges::all_of(trail, [&](const Trial& trial) {
            return HypothesisTester(trial, target_session_.policy).fits_beside(*suspect, {});
          }))
        return suspect;
    }
    return nullptr;
  }

  std::optional<Finding> from_line() {
    const std::optional<Spec> spec =
        real_.output_elements() <= kMostElementsOfALine && !real_.is_held_to_host
            ? as_line(real_.built.test)
            : std::nullopt;
    const Trial* line = spec ? runner_.attempt(*spec) : nullptr;
    if (!line || !shows_it(*line)) return std::nullopt;
    Finding finding = diagnosed(*line);
    // Anything milder than a mismatch must hold for the real nodes too.
    if (finding.hypothesis && finding.outcome != Outcome::kMismatch &&
        !explains(finding, real_, target_session_.policy))
      return std::nullopt;
    return finding;
  }

  [[nodiscard]] bool shows_it(const Trial& trial) const {
    if (real_.execution.failure) return fails_like(*real_.execution.failure)(trial.execution);
    return trial.outcome == real_.outcome &&
           (!real_.is_held_to_host || trial.deviations[0].kind == real_.deviations[0].kind);
  }

  // Empty unless the case can be written, and fails as the real one does.
  std::optional<Trial> attempt(const Case& test) {
    try {
      const std::optional<Trial> trial = run_like(real_, test, target_session_, host_);
      return trial && shows_it(*trial) && (!is_valid_ || is_valid(*trial)) ? trial : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  // A case that the reference computes is valid, and so is one that the host runs.
  [[nodiscard]] bool is_valid(const Trial& trial) const {
    return !trial.built.expected.at(0).empty() || trial.is_held_to_host ||
           !host_(trial.built.test).failure;
  }

  // The nodes with made-up values, and then with ever shorter lengths, as far as they fail alike.
  std::vector<Trial> shrinking_trail() {
    std::optional<Trial> first = attempt(anonymize(real_.built.test, false));
    if (!first) return {};
    return shortest_lengths(std::move(*first), [&](const Case& test) {
      return runner_.out_of_time() ? std::nullopt : attempt(test);
    });
  }

  // Its `found_in` is the shrunk case too, since the unshrunk one would reveal the model's sizes.
  Finding diagnosed(const Trial& trial) {
    return Finding(*diagnose(trial, verdict_of(trial, runner_), runner_).back());
  }

  Finding conclude(Trial trial) {
    trial.title = operators_of(trial.graph());
    Finding finding = trial.execution.failure || trial.is_held_to_host
                          ? Finding(diagnosis_as_it_is(trial))
                          : diagnosed(trial);
    if (trial.is_held_to_host && !trial.execution.failure)
      finding.symptom = specific_symptom({&trial}).value_or(Symptom{Symptom::Kind::kOverflow});
    // The reproducer's names for its tensors mean nothing to the user.
    if (finding.symptom) finding.symptom->output = "the result";
    finding.names_operators =
        !finding.hypothesis && (trial.graph().nodes.size() > 1 || trial.family() == kNoFamily);
    return finding;
  }

  const Trial& real_;
  const TargetSession& target_session_;
  const Runner& host_;
  CachedRunner runner_;
  bool is_valid_ = false;  // if the real piece is valid, so must be each case that stands for it
};

// A key for the problems that are taken to share a cause, so that only the first is diagnosed.
// These are failures with one signature in the same operators, or wrong values in pieces of one
// structure. A named cause does not go by this key, since it can be tested on each problem.
std::string kind_of_problem(const Problem& problem) {
  const Trial& trial = problem.trial;
  const std::optional<Failure>& failure = trial.execution.failure;
  if (!failure) return structure_of(trial.built.test);
  return fmt::format("{} {} {}", name_of(trial.outcome), signature_of(*failure),
                     operators_of(trial.graph()));
}

// Each finding of a model lists its nodes, so what it says must hold for them all.
bool say_the_same(const Finding& known, const Finding& fresh) {
  if (known.outcome != fresh.outcome || known.trial.family() != fresh.trial.family()) return false;
  // If a node under test fails only beside other nodes, it does not matter which those are.
  const bool are_joint =
      known.trial.family() != kNoFamily &&
      std::min(known.trial.graph().nodes.size(), fresh.trial.graph().nodes.size()) > 1;
  if (are_joint && known.trial.execution.failure) return known.signature == fresh.signature;
  if (known.hypothesis || fresh.hypothesis) return known.hypothesis == fresh.hypothesis;
  const auto claims = [](const Finding& finding) {
    const std::optional<Failure>& failure = finding.trial.execution.failure;
    return std::tuple(finding.symptom.value_or(Symptom{}).kind,
                      failure ? failure->stage + gist_of(failure->message) : "",
                      finding.names_operators ? finding.trial.title : "", finding.trigger.ops,
                      finding.trigger.conditions, finding.repeats_alone, finding.shrunk);
  };
  return claims(known) == claims(fresh);
}

}  // namespace

Finding ModelFinding::as_in_model() const {
  Finding seen = finding;
  if (finding.outcome != Outcome::kImprecise) return seen;
  Trials trials;
  for (const Problem* problem : places) trials.push_back(&problem->trial);
  seen.largest_error = largest_error(trials);
  return seen;
}

std::vector<ModelFinding> explain_problems(const std::vector<Problem>& problems,
                                           const TargetSession& target_session,
                                           const Runner& host) {
  using enum ModelFinding::Sharing;
  std::vector<ModelFinding> findings;
  std::map<std::string, size_t> unnamed;  // by the kind of problem
  std::map<std::pair<std::string, Outcome>, std::pair<size_t, int>> by_operators;
  std::optional<size_t> of_overflow;
  const auto place_of_new = [&](ModelFinding fresh) -> size_t {
    const auto known = std::ranges::find_if(findings, [&](const ModelFinding& other) {
      return say_the_same(other.finding, fresh.finding);
    });
    if (known != findings.end()) return known - findings.begin();
    if (fresh.sharing == kSynthetic || fresh.sharing == kNeedsRealValues) {
      const Trial& trial = fresh.finding.trial;
      const auto rerun = [&] { return run_like(trial, trial.built.test, target_session, host); };
      fresh.finding.repeats_alone =
          target_session.repeats_in_new_worker(rerun, &Trial::failed).value_or(true);
    }
    findings.push_back(std::move(fresh));
    return findings.size() - 1;
  };
  for (const Problem& problem : problems) {
    target_session.show_progress(fmt::format("finding the cause of problem {} of {}",
                                             &problem - problems.data() + 1, problems.size()));
    const std::string kind = kind_of_problem(problem);
    // A model may have one fault in a hundred layers of other shapes. Once it has been the cause in
    // several, the rest of that operator go with them.
    auto& [usual_place, repeats] =
        by_operators[{operators_of(problem.trial.graph()), problem.trial.outcome}];
    if (!problem.trial.execution.failure && repeats > 0 &&
        (target_session.is_out_of_time() ||
         (repeats >= kRepeatsTakenAsOneCause && !findings[usual_place].finding.hypothesis))) {
      findings[usual_place].places.push_back(&problem);
      continue;
    }
    if (has_product_overflow(problem.trial, target_session)) {
      if (!of_overflow)
        of_overflow =
            place_of_new(Reproducer(problem.trial, target_session, host).of_product_overflow());
      findings[*of_overflow].places.push_back(&problem);
      continue;
    }
    size_t place =
        std::ranges::find_if(findings,
                             [&](const ModelFinding& each) {
                               return each.finding.trial.family() == problem.trial.family() &&
                                      explains(each.finding, problem.trial, target_session.policy);
                             }) -
        findings.begin();
    if (place == findings.size()) {
      place = unnamed.contains(kind)
                  ? unnamed.at(kind)
                  : place_of_new(Reproducer(problem.trial, target_session, host).find());
      if (findings[place].finding.outcome == problem.trial.outcome &&
          !findings[place].finding.hypothesis)
        unnamed.emplace(kind, place);
    }
    findings[place].places.push_back(&problem);
    repeats = std::exchange(usual_place, place) == place ? repeats + 1 : 1;
  }
  std::ranges::stable_sort(findings, {},
                           [](const ModelFinding& each) { return each.finding.outcome; });
  return findings;
}

}  // namespace opdiff
