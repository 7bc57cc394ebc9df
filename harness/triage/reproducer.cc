#include "harness/triage/reproducer.h"

#include <algorithm>

#include "harness/judge/diagnose.h"
#include "harness/judge/signature.h"
#include "harness/triage/afresh.h"
#include "harness/triage/as_line.h"
#include "harness/triage/piece.h"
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

class Reproducer {
 public:
  Reproducer(const Trial& real, const Examination& examination, const Runner& host)
      : real_(real),
        examination_(examination),
        host_(host),
        lab_(examination.target, examination.standard, examination.patience,
             Clock::now() + kLongestDiagnosis) {}

  ModelFinding find() {
    using enum ModelFinding::Sharing;
    const std::optional<Spec> spec =
        real_.output_elements() <= kMostElementsOfALine ? as_line(real_.built.test) : std::nullopt;
    const Trial* line = spec ? lab_.attempt(*spec) : nullptr;
    if (line && shows_it(*line)) {
      Finding finding = diagnose(*line, {}, lab_);
      finding.found_in = finding.trial.title;  // the first line has the model's own sizes
      return {std::move(finding), kSynthetic, {}};
    }
    if (std::optional<Trial> synthetic = attempt(build_afresh(real_.built.test, false)))
      return {conclude(shrunk(std::move(*synthetic))), kSynthetic, {}};
    if (std::optional<Trial> renamed = attempt(build_afresh(real_.built.test, true)))
      return {conclude(std::move(*renamed)), kNeedsRealValues, {}};
    return {conclude(real_), kNone, {}};
  }

 private:
  [[nodiscard]] bool shows_it(const Trial& trial) const {
    return real_.execution.failure ? fails_alike(trial.execution.failure, *real_.execution.failure)
                                   : trial.outcome == real_.outcome;
  }

  // Empty unless the case can be written, and fails as the real one does.
  std::optional<Trial> attempt(const Case& test) {
    std::optional<Trial> trial = examination_.judge(test);
    if (!trial && real_.execution.failure) {
      trial = Trial{std::nullopt, "", {test, std::vector<Tensors>(test.calls.size()), {}}};
      try {
        trial->execution = examination_.run(test);
      } catch (const Error&) {
        return std::nullopt;
      }
      trial->outcome = real_.outcome;
    }
    return trial && shows_it(*trial) ? trial : std::nullopt;
  }

  // A case that only the target refuses is valid. So is any that the reference computes.
  [[nodiscard]] bool is_valid(const Trial& trial) const {
    return !trial.built.expected.at(0).empty() || !host_(trial.built.test).failure;
  }

  Trial shrunk(Trial trial) {
    const bool was_valid = is_valid(trial);
    std::set<int64_t, std::greater<>> lengths;
    for (const NamedTensors* tensors :
         {&trial.graph().constants, &std::as_const(trial).built.test.calls.at(0)}) {
      for (const auto& entry : *tensors)
        lengths.insert(entry.second.shape().begin(), entry.second.shape().end());
    }
    for (const int64_t length : lengths) {
      for (int64_t shorter = 1; shorter < length && shorter <= 32 && !lab_.out_of_time();
           shorter *= 2) {
        std::optional<Trial> smaller = attempt(with_length(trial.built.test, length, shorter));
        if (!smaller || (was_valid && !is_valid(*smaller))) continue;
        trial = std::move(*smaller);
        break;
      }
    }
    return trial;
  }

  Finding conclude(Trial trial) {
    trial.title = operators_of(trial.graph());
    const std::optional<Failure>& failure = trial.execution.failure;
    Finding finding = failure ? Finding{trial,   trial.title,           trial.outcome,
                                        nullptr, headline_of(*failure), signature_of(*failure)}
                              : diagnose(trial, {}, lab_);
    finding.families = {trial.family()};
    if (!finding.variant && (trial.graph().nodes.size() > 1 || trial.family() == "graph"))
      finding.headline += " with " + trial.title;
    return finding;
  }

  const Trial& real_;
  const Examination& examination_;
  const Runner& host_;
  Lab lab_;
};

// Problems with one signature in the same operators share a cause. Wrong values need a diagnosis
// each.
std::string kind_of_problem(const Problem& problem) {
  const std::optional<Failure>& failure = problem.trial.execution.failure;
  if (!failure) return identity_of(problem.trial.built.test);
  return fmt::format("{} {} {}", name_of(problem.trial.outcome), signature_of(*failure),
                     operators_of(problem.trial.graph()));
}

bool say_the_same(const Finding& a, const Finding& b) {
  if (a.outcome != b.outcome || a.trial.family() != b.trial.family()) return false;
  // A failure of several nodes under test is the same, whichever neighbour sets it off.
  const bool are_joint = a.trial.family() != "graph" &&
                         std::min(a.trial.graph().nodes.size(), b.trial.graph().nodes.size()) > 1;
  if (are_joint && a.trial.execution.failure) return a.signature == b.signature;
  return a.variant ? a.variant == b.variant : a.cause() == b.cause();
}

}  // namespace

std::vector<ModelFinding> explain_problems(const std::vector<Problem>& problems,
                                           const Examination& examination, const Runner& host) {
  std::vector<ModelFinding> findings;
  std::map<std::string, size_t> explained;
  for (const Problem& problem : problems) {
    const auto [entry, is_new] = explained.try_emplace(kind_of_problem(problem));
    if (is_new) {
      ModelFinding fresh = Reproducer(problem.trial, examination, host).find();
      const auto known = std::ranges::find_if(findings, [&](const ModelFinding& other) {
        return say_the_same(other.finding, fresh.finding);
      });
      entry->second = known - findings.begin();
      if (known == findings.end()) {
        if (fresh.sharing != ModelFinding::Sharing::kNone) {
          examination.target.restart();
          const Trial& trial = fresh.finding.trial;
          fresh.finding.repeats_alone =
              trial.execution.failure
                  ? examination.run(trial.built.test).failure.has_value()
                  : examination.judge(trial.built.test).value_or(trial).failed();
        }
        findings.push_back(std::move(fresh));
      }
    }
    findings[entry->second].places.push_back(&problem);
  }
  std::ranges::stable_sort(findings, {},
                           [](const ModelFinding& each) { return each.finding.outcome; });
  return findings;
}

}  // namespace opdiff
