#include "harness/judge/trial.h"

#include <algorithm>

#include "fuzz/case/line.h"
#include "fuzz/ops/recurrent/layers.h"
#include "harness/judge/profiles.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

Trial from_built(const Spec& spec, BuiltCase built) {
  Traits traits = traits_of(spec, built);
  std::string line = built.test.line = traits.line;
  return {spec, std::move(line), std::move(built), std::move(traits)};
}

void choose_profile(Trial& trial, std::optional<Profile> declared) {
  ProfileResults results =
      compare_with_profiles(trial.built.test, trial.execution.outputs, declared);
  for (auto& [profile, result] : results) {
    trial.steps_off.emplace(profile, result.steps_off);
    if (trial.profile || (result.steps_off > 0 && profile != declared)) continue;
    trial.profile = profile;
    trial.built.expected = std::move(result.expected);
  }
  // Without integer arithmetic, the declared profile still decides which pixels a nearest Resize
  // reads.
  if (!follows_profile(trial.graph())) trial.profile = declared;
}

bool is_near_reference(const Trial& trial, const Deviation& deviation, int64_t position) {
  const Bound& bound = trial.bounds[deviation.call][deviation.output];
  if (bound.exact()) return false;
  const double expected = trial.built.expected[deviation.call][deviation.output].real_at(position);
  const double actual = trial.execution.outputs[deviation.call][deviation.output].real_at(position);
  const Interval allowed = bound.range(position);
  return !allowed.contains(expected) && std::abs(actual - expected) <= allowed.radius();
}

// Each step and node is bounded from the backend's own earlier values. If one of those is wrong, so
// is that bound, and it may exclude a value that is right. Such values are not held against the
// backend.
void drop_right_values(Trial& trial) {
  std::vector<Deviation> rest = trial.deviations;
  for (Deviation& deviation : rest)
    std::erase_if(deviation.positions,
                  [&](int64_t i) { return is_near_reference(trial, deviation, i); });
  std::erase_if(rest, [](const Deviation& deviation) {
    return deviation.kind == Deviation::Kind::kValues && deviation.positions.empty();
  });
  if (!rest.empty()) trial.deviations = std::move(rest);
}

bool gave_no_outputs(const Trial& trial) {
  return std::ranges::any_of(trial.execution.outputs, &Tensors::empty);
}

void run_and_compare(Trial& trial, const Runner& run, const AccuracyPolicy& policy) {
  trial.execution = run(trial.built.test);
  trial.bounds.clear();
  trial.deviations.clear();
  trial.steps_off.clear();
  trial.profile.reset();
  trial.outcome =
      trial.execution.failure ? outcome_of(*trial.execution.failure) : Outcome::kInconclusive;
  if (!trial.execution.failure && trial.execution.only_accepts &&
      trial.execution.limitation.empty())
    trial.outcome = Outcome::kAccepted;
  if (trial.execution.failure || gave_no_outputs(trial)) return;
  choose_profile(trial, policy.precision.profile);
  CallBounds allowed(trial.held_to(policy));
  for (size_t call = 0; call < trial.execution.outputs.size(); ++call) {
    const Tensors& actual = trial.execution.outputs[call];
    const bool is_complete = actual.size() == trial.graph().outputs.size();
    trial.bounds.push_back(allowed.next(trial.graph(), trial.built.test.calls[call],
                                        is_complete ? actual : Tensors{}));
    add_deviations(trial, call);
  }
  if (!trial.deviations.empty()) {
    trial.outcome = Outcome::kMismatch;
    drop_right_values(trial);
    return;
  }
  // Wrong values are the graver fault, so a fallback counts only where there are none.
  count_fallback_as_failure(trial.execution);
  if (trial.execution.failure) {
    trial.outcome = Outcome::kFallback;
  } else if (is_conclusive(trial.bounds, policy)) {
    trial.outcome = Outcome::kPass;
  }
}

bool begins_with(const Tensors& twin, const Tensors& own) {
  return twin.size() >= own.size() && std::equal(own.begin(), own.end(), twin.begin());
}

}  // namespace

Outcome outcome_of(const Failure& failure) {
  constexpr std::array kByKind{Outcome::kRefused, Outcome::kFallback, Outcome::kCrash,
                               Outcome::kTimeout};
  return kByKind.at(static_cast<size_t>(failure.kind));
}

void count_fallback_as_failure(Execution& execution) {
  if (!execution.failure && execution.placement.leaves_any())
    execution.failure = Failure{Failure::Kind::kFallback, "load", execution.placement.first_left()};
}

void add_deviations(Trial& trial, size_t call) {
  using enum Deviation::Kind;
  const Tensors& actual = trial.execution.outputs[call];
  const Bounds& bounds = trial.bounds[call];
  if (actual.size() != trial.graph().outputs.size()) trial.deviations.push_back({kCount, call, 0});
  for (size_t k = 0; actual.size() == bounds.size() && k < actual.size(); ++k) {
    const Tensor& expected = bounds[k].nominal();
    if (!have_one_form(expected, actual[k])) {
      trial.deviations.push_back({expected.type() == actual[k].type() ? kShape : kType, call, k});
    } else if (Ints wrong = wrong_positions(bounds[k], actual[k]); !wrong.empty()) {
      trial.deviations.push_back({kValues, call, k, std::move(wrong)});
    }
  }
}

std::optional<Trial> Trial::of_valid(const Spec& spec) {
  std::optional<BuiltCase> built = build_if_valid(spec);
  if (!built) return std::nullopt;
  return from_built(spec, std::move(*built));
}

Trial Trial::of(const Spec& spec) { return from_built(spec, build(spec)); }

Trial Trial::of(Case test, std::string title) {
  std::vector<Tensors> expected = evaluate_calls(test.graph, test.calls);
  for (size_t k = 0; k < test.graph.outputs.size(); ++k)
    test.graph.outputs[k].type = expected.at(0)[k].type();
  return {std::nullopt, std::move(title), {std::move(test), std::move(expected), {}}};
}

Trial Trial::without_reference(Case test, Execution execution) {
  const size_t calls = test.calls.size();
  Trial trial{std::nullopt, "", {std::move(test), std::vector<Tensors>(calls), {}}};
  if (execution.failure) trial.outcome = outcome_of(*execution.failure);
  trial.execution = std::move(execution);
  return trial;
}

std::string Trial::family() const {
  if (spec) return spec->family();
  for (const std::string_view family : core_families()) {
    for (const Node& node : graph().nodes) {
      if (family_of_operator(node.op_type) == family) return std::string(family);
    }
  }
  return std::string(kNoFamily);
}

int64_t Trial::output_elements() const {
  int64_t elements = 0;
  for (const Tensors& outputs : built.expected) {
    for (const Tensor& output : outputs) elements += output.size();
  }
  return elements;
}

void run_and_judge(Trial& trial, const Runner& run, const AccuracyPolicy& policy) {
  run_and_compare(trial, run, policy);
  if (trial.outcome != Outcome::kInconclusive || gave_no_outputs(trial)) return;
  std::optional<Case> exposed = with_steps_exposed(trial.built.test);
  if (!exposed) return;
  Trial twin = Trial::of(std::move(*exposed), trial.title);
  run_and_compare(twin, run, policy);
  // Only bit-equal results show that the twin ran the same computation.
  if (twin.execution.failure ||
      !std::ranges::equal(twin.execution.outputs, trial.execution.outputs, begins_with))
    return;
  trial.outcome = twin.outcome;
  if (!twin.failed()) return;
  twin.spec = std::move(trial.spec);
  twin.traits = std::move(trial.traits);
  twin.built.shapes = std::move(trial.built.shapes);
  trial = std::move(twin);
}

}  // namespace opdiff
