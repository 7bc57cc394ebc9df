#pragma once

#include <functional>
#include <map>

#include "fuzz/case/build.h"
#include "fuzz/case/outcome.h"
#include "fuzz/case/traits.h"
#include "harness/judge/comparison.h"
#include "targets/target.h"

namespace opdiff {

// One output that is not as it should be.
struct Deviation {
  enum class Kind { kCount, kType, kShape, kValues };
  Kind kind;
  size_t call;
  size_t output;
  Ints positions{};  // of the wrong values
};

// A case, what a backend did with it, and the first verdict.
struct Trial {
  std::optional<Spec> spec;  // absent for a user's model
  std::string title;         // the case line, or the model's folder
  BuiltCase built;
  Traits traits{};
  Execution execution{};
  std::vector<Bounds> bounds{};  // for each call
  std::vector<Deviation> deviations{};
  // From each profile that was tried, where the case's bits depend on one.
  std::map<Profile, int64_t> steps_off{};
  // The declared one, or else one that the backend equals. Unset: any sound rounding will do.
  std::optional<Profile> profile{};
  // Any deviation is a mismatch here. Diagnosis may find it imprecise or disputed.
  Outcome outcome = Outcome::kInconclusive;
  // Without the reference, `bounds` ask only for a host's types and shapes, and for finite values
  // where it has them.
  bool is_held_to_host = false;

  static std::optional<Trial> of_valid(const Spec& spec);
  static Trial of(const Spec& spec);
  static Trial of(Case test, std::string title);

  [[nodiscard]] const Graph& graph() const { return built.test.graph; }
  [[nodiscard]] std::string family() const;
  // With this trial's profile.
  [[nodiscard]] AccuracyPolicy held_to(AccuracyPolicy policy) const {
    policy.precision.profile = profile;
    return policy;
  }
  [[nodiscard]] bool failed() const { return is_failure(outcome); }
  [[nodiscard]] bool bit_exact() const { return execution.outputs == built.expected; }
  [[nodiscard]] int64_t output_elements() const;
};

Outcome outcome_of(const Failure& failure);

using Runner = std::function<Execution(const Case&)>;

// Runs the case and fills in the rest of the trial. Where recurrent steps must be seen to be
// judged, it also runs a twin that exposes them; a twin that fails becomes the trial's case.
void run_and_judge(Trial& trial, const Runner& run, const AccuracyPolicy& policy);

}  // namespace opdiff
