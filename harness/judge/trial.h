#pragma once

#include <functional>
#include <map>

#include "fuzz/case/build.h"
#include "fuzz/case/outcome.h"
#include "fuzz/case/traits.h"
#include "harness/judge/comparison.h"
#include "targets/target.h"

namespace opdiff {

// One way in which one output of one call is wrong.
struct Deviation {
  enum class Kind { kCount, kType, kShape, kValues };
  Kind kind;
  size_t call;
  size_t output;
  Ints positions{};  // of the wrong values
};

// The family of a model that has none of the operators under test.
constexpr std::string_view kNoFamily = "graph";

// A case, what a backend did with it, and the verdict before any diagnosis.
struct Trial {
  std::optional<Spec> spec;  // absent for a user's model
  std::string title;         // the case line, or the model's folder
  BuiltCase built;
  Traits traits{};
  Execution execution{};
  std::vector<Bounds> bounds{};  // for each call
  std::vector<Deviation> deviations{};
  // The largest difference from each integer profile that was tried. Empty unless the result
  // depends on the profile.
  std::map<Profile, int64_t> steps_off{};
  // The profile that the user declared, or else one that the backend equals. If it is unset, any
  // sound rounding is allowed.
  std::optional<Profile> profile{};
  // Any deviation is a mismatch here. Diagnosis may find it imprecise or disputed.
  Outcome outcome = Outcome::kInconclusive;
  // Set if the outputs were compared with a host's, and not with the reference. `bounds` then ask
  // only for the host's types and shapes, and for finite values where the host has them.
  bool is_held_to_host = false;

  // These three evaluate the reference, and run nothing on a target. For an invalid case, the first
  // is empty and the others throw.
  static std::optional<Trial> of_valid(const Spec& spec);
  static Trial of(const Spec& spec);
  static Trial of(Case test, std::string title);
  // A run of a case without expected outputs. It has the outcome of its failure, or is
  // inconclusive.
  static Trial without_reference(Case test, Execution execution);

  [[nodiscard]] const Graph& graph() const { return built.test.graph; }
  [[nodiscard]] std::string family() const;
  // The policy, with this trial's profile in place of its own. A user's model may have layers of
  // any width, so its RMS error is tested too.
  [[nodiscard]] AccuracyPolicy held_to(AccuracyPolicy policy) const {
    policy.precision.profile = profile;
    policy.tests_rms_error = !spec;
    return policy;
  }
  [[nodiscard]] bool failed() const { return is_failure(outcome); }
  [[nodiscard]] bool bit_exact() const { return execution.outputs == built.expected; }
  [[nodiscard]] int64_t output_elements() const;
};

using Trials = std::vector<const Trial*>;

Outcome outcome_of(const Failure& failure);
// Gives the run a failure if it has none, and a delegate left some node to the CPU.
void count_fallback_as_failure(Execution& execution);
// Compares the outputs of one call with the trial's bounds for it.
void add_deviations(Trial& trial, size_t call);

using Runner = std::function<Execution(const Case&)>;

// Runs the case and fills in the rest of the trial. If the verdict is inconclusive because the
// steps of a recurrence are no output, it also runs a twin of the case in which they are. A twin
// that fails becomes the trial's case.
void run_and_judge(Trial& trial, const Runner& run, const AccuracyPolicy& policy);

}  // namespace opdiff
