#include "harness/model/reproducer.h"

#include <algorithm>

#include "fuzz/case/as_line.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/hypothesis_tester.h"
#include "harness/diagnose/signature.h"
#include "harness/diagnose/symptom.h"
#include "harness/model/anonymize.h"
#include "harness/model/host_trial.h"
#include "harness/model/piece.h"
#include "harness/model/public_values.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr std::chrono::seconds kLongestDiagnosis{20};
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
  std::optional<Trial> trial = target_session.judge(test);
  if (trial || !model.execution.failure) return trial;
  trial = Trial{std::nullopt, "", {test, std::vector<Tensors>(test.calls.size()), {}}};
  trial->execution = target_session.run(test);
  trial->outcome = trial->execution.failure ? model.outcome : Outcome::kInconclusive;
  return trial;
}

// Whether the named cause accounts for the wrong values of the trial.
bool explains(const Finding& finding, const Trial& trial, const AccuracyPolicy& policy) {
  return finding.hypothesis && !trial.execution.failure && !trial.is_held_to_host &&
         HypothesisTester(trial, policy).fits_beside(*finding.hypothesis, {});
}

class Reproducer {
 public:
  Reproducer(const Trial& real, const TargetSession& target_session, const Runner& host)
      : real_(real),
        target_session_(target_session),
        host_(host),
        runner_(target_session.target, target_session.policy, target_session.timeout,
                Clock::now() + kLongestDiagnosis) {}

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
      finding.headline = with_largest_error(precision->cause.text, {&finding.trial});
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
    Finding finding = diagnose(*line, {}, runner_);
    // Anything milder than a mismatch must hold for the real nodes too.
    if (finding.hypothesis && finding.outcome != Outcome::kMismatch &&
        !explains(finding, real_, target_session_.policy))
      return std::nullopt;
    finding.found_in = finding.trial.title;  // the first line has the model's own sizes
    return finding;
  }

  [[nodiscard]] bool shows_it(const Trial& trial) const {
    if (real_.execution.failure)
      return fails_alike(trial.execution.failure, *real_.execution.failure);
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
    std::set<int64_t, std::greater<>> lengths;
    for (const NamedTensors* tensors :
         {&first->graph().constants, &std::as_const(*first).built.test.calls.at(0)}) {
      for (const auto& entry : *tensors)
        lengths.insert(entry.second.shape().begin(), entry.second.shape().end());
    }
    std::vector<Trial> trail{std::move(*first)};
    for (const int64_t length : lengths) {
      for (int64_t shorter = 1; shorter < length && shorter <= 32 && !runner_.out_of_time();
           shorter *= 2) {
        std::optional<Trial> smaller =
            attempt(with_length(trail.back().built.test, length, shorter));
        if (!smaller) continue;
        trail.push_back(std::move(*smaller));
        break;
      }
    }
    return trail;
  }

  Finding conclude(Trial trial) {
    trial.title = operators_of(trial.graph());
    const std::optional<Failure>& failure = trial.execution.failure;
    Finding finding = failure || trial.is_held_to_host ? Finding{trial, trial.title, trial.outcome}
                                                       : diagnose(trial, {}, runner_);
    if (failure) {
      finding.headline = headline_of(*failure);
      finding.signature = signature_of(*failure);
    } else if (trial.is_held_to_host) {
      finding.headline = specific_symptom({&trial}).value_or("an output is not finite");
    }
    finding.families = {trial.family()};
    if (!finding.hypothesis && (trial.graph().nodes.size() > 1 || trial.family() == "graph"))
      finding.headline += " with " + trial.title;
    return finding;
  }

  const Trial& real_;
  const TargetSession& target_session_;
  const Runner& host_;
  CachedRunner runner_;
  bool is_valid_ = false;  // the real piece is, so each case in its place must be
};

// Problems with one signature in the same operators share a cause. So do wrong values in pieces of
// one structure, unless a cause is named: that is tried on each.
std::string kind_of_problem(const Problem& problem) {
  const Trial& trial = problem.trial;
  const std::optional<Failure>& failure = trial.execution.failure;
  if (!failure) return structure_of(trial.built.test);
  return fmt::format("{} {} {}", name_of(trial.outcome), signature_of(*failure),
                     operators_of(trial.graph()));
}

bool say_the_same(const Finding& a, const Finding& b) {
  if (a.outcome != b.outcome || a.trial.family() != b.trial.family()) return false;
  // A failure of several nodes under test is the same, whichever neighbour sets it off.
  const bool are_joint = a.trial.family() != "graph" &&
                         std::min(a.trial.graph().nodes.size(), b.trial.graph().nodes.size()) > 1;
  if (are_joint && a.trial.execution.failure) return a.signature == b.signature;
  return a.hypothesis ? a.hypothesis == b.hypothesis : a.cause() == b.cause();
}

}  // namespace

Finding ModelFinding::as_in_model() const {
  Finding seen = finding;
  if (finding.outcome != Outcome::kImprecise || !finding.hypothesis ||
      finding.headline == finding.hypothesis->cause.text)
    return seen;
  Trials trials;
  for (const Problem* problem : places) trials.push_back(&problem->trial);
  seen.headline = with_largest_error(finding.hypothesis->cause.text, trials);
  return seen;
}

std::vector<ModelFinding> explain_problems(const std::vector<Problem>& problems,
                                           const TargetSession& target_session,
                                           const Runner& host) {
  using enum ModelFinding::Sharing;
  std::vector<ModelFinding> findings;
  std::map<std::string, size_t> unnamed;  // by the kind of problem
  const auto place_of_new = [&](ModelFinding fresh) -> size_t {
    const auto known = std::ranges::find_if(findings, [&](const ModelFinding& other) {
      return say_the_same(other.finding, fresh.finding);
    });
    if (known != findings.end()) return known - findings.begin();
    if (fresh.sharing == kSynthetic || fresh.sharing == kNeedsRealValues) {
      target_session.target.restart();
      const Trial& trial = fresh.finding.trial;
      fresh.finding.repeats_alone =
          run_like(trial, trial.built.test, target_session, host).value_or(trial).failed();
    }
    findings.push_back(std::move(fresh));
    return findings.size() - 1;
  };
  for (const Problem& problem : problems) {
    const std::string kind = kind_of_problem(problem);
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
  }
  std::ranges::stable_sort(findings, {},
                           [](const ModelFinding& each) { return each.finding.outcome; });
  return findings;
}

}  // namespace opdiff
