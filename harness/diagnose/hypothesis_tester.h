#pragma once

#include "fuzz/faults/hypothesis.h"
#include "harness/judge/trial.h"

namespace opdiff {

// Fault hypotheses that are applied together.
using Explanation = std::vector<const FaultHypothesis*>;

// The hypothesis with the most serious outcome, which is the outcome of the whole explanation.
const FaultHypothesis& gravest(const Explanation& explanation);

// Whether two hypotheses name one cause. They may edit different nodes, or be two of the ways in
// which storing a coarse type can show.
bool have_one_cause(const FaultHypothesis& a, const FaultHypothesis& b);
// The hypothesis, with the others that its fault may show as. For example, one kernel of a backend
// may round its results where another keeps them wide.
Explanation forms_of_cause(const FaultHypothesis& hypothesis);

// Tests fault hypotheses against one trial. A hypothesis is a change to the reference, and it fits
// if the changed reference allows the outputs that the backend gave.
class HypothesisTester {
 public:
  HypothesisTester(const Trial& trial, const AccuracyPolicy& policy);

  [[nodiscard]] bool fits(const Explanation& explanation) const;
  // A smallest set that fits, drawn from `known` and the disputed readings.
  [[nodiscard]] std::optional<Explanation> account(const Explanation& known) const;
  // Whether `suspect` fits, alone or along with some of those.
  [[nodiscard]] bool fits_beside(const FaultHypothesis& suspect, const Explanation& known) const;
  // Whether `suspect` would have shown in this trial, and did not.
  [[nodiscard]] bool contradicts(const FaultHypothesis& suspect, const Explanation& known) const;
  // Whether the trial has a node that the hypothesis is about.
  [[nodiscard]] bool applies(const FaultHypothesis& hypothesis) const;
  // Whether the hypothesis alone changes the result, or makes the graph invalid.
  [[nodiscard]] bool affects(const FaultHypothesis& hypothesis) const {
    return applies(hypothesis) && changes_result(hypothesis);
  }
  // Whether it makes the graph invalid.
  [[nodiscard]] bool invalidates(const FaultHypothesis& hypothesis) const;
  // False if the hypothesis allows the reference's own outputs too. It then only loosens the bound.
  [[nodiscard]] bool rules_out_reference(const FaultHypothesis& hypothesis,
                                         const Explanation& known) const;
  // Whether the bounds under the hypothesis can still tell right from wrong.
  [[nodiscard]] bool is_conclusive_under(const FaultHypothesis& hypothesis) const;
  // Every hypothesis with this outcome that fits alone, in order of preference. If there is none,
  // those that fit along with known faults or disputed readings.
  [[nodiscard]] Explanation suspects(Outcome outcome, const Explanation& known) const;

 private:
  // The known faults and disputed readings that apply to this trial.
  struct Background {
    Explanation changing;  // those that change this case's result
    Explanation widening;  // those that only loosen its bounds
  };

  [[nodiscard]] bool apply(const FaultHypothesis& hypothesis, Graph& graph, size_t call,
                           const Readings& readings = {}) const;
  // Empty if the edited graph is not valid.
  [[nodiscard]] Bounds bounds_under(const Explanation& explanation, size_t call) const;
  [[nodiscard]] Bounds bounds_under(const Explanation& explanation, size_t call,
                                    std::span<const Tensors> observed) const;
  [[nodiscard]] bool changes_result(const FaultHypothesis& hypothesis,
                                    const Explanation& others = {}) const;
  [[nodiscard]] Background background(const Explanation& known) const;
  // The smallest combination from the background that fits along with `always`.
  [[nodiscard]] std::optional<Explanation> first_fit(const Explanation& always,
                                                     const Background& background) const;

  const Trial& trial_;
  AccuracyPolicy policy_;
  std::vector<NamedTensors> values_;  // of each call, by the reference
};

}  // namespace opdiff
