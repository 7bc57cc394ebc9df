#pragma once

#include <functional>

#include "fuzz/case/outcome.h"
#include "reference_ops/core/graph.h"
#include "reference_ops/numerics/error_model.h"
#include "reference_ops/ops/resize/readings.h"

namespace opdiff {

// What a hypothesis says is wrong. Stored results and findings' ids depend on `id`, so it never
// changes. The text may be reworded.
struct Cause {
  std::string id;
  std::string text;
};

// A node that a hypothesis may edit. Each edit tells whether it changed anything.
struct Site {
  Graph& graph;
  Node& node;
  const NamedTensors& values;             // all that the reference computed in this call
  std::span<const NamedTensors> earlier;  // the same for each call before it

  Readings readings;  // under which the edited graph will run

  // Null if left out.
  [[nodiscard]] const Tensor* input(size_t slot) const;
  [[nodiscard]] Node* producer() const;  // of the first input
  [[nodiscard]] Node* consumer() const;  // of the first output
  // The first result of an ONNX node with this operator and these attributes, on other inputs.
  [[nodiscard]] Tensor result_of(Node other, const Tensors& inputs) const;
  [[nodiscard]] bool replace(size_t slot, Tensor value) const;
  [[nodiscard]] bool drop(size_t slot) const;
  [[nodiscard]] bool set(const std::string& attribute, Attribute value) const;
  [[nodiscard]] bool erase(const std::string& attribute) const {
    return node.attributes.erase(attribute) > 0;
  }
};

// Makes the node pass its first input through.
void bypass(Node& node);

using OpTypes = std::vector<std::string_view>;

// Where several hypotheses fit equally well, the one in the earliest group names the fault. So
// logic comes before precision, and the widest bounds come last.
enum class FaultGroup {
  kDisputedReading,
  kBeforeAttributes,  // it explains more than any one attribute that it makes irrelevant
  kIgnoredAttribute,
  kIgnoredInput,
  kForcedAttribute,
  kOperator,
  kWrongReading,
  kSkippedNode,
  kStaleInput,
  kIndexing,
  kProfile,
  kRoundedToFloat16,
  kRoundedToBfloat16,
  kStorage,
  kFixedPoint,
  kFloat16Functions,
  kFloat16Arithmetic,
  kBfloat16Functions,
  kBfloat16Arithmetic,
  kAccumulator,
};

// The reference with one thing changed. If a backend's outputs fit it, it names the backend's
// fault.
struct FaultHypothesis {
  OpTypes op_types;  // empty: any
  Cause cause;
  // Called for each node of those types. The hypothesis applies if it is ever true.
  std::function<bool(const Site&)> edit;
  Outcome outcome = Outcome::kMismatch;
  Readings readings{};
  std::optional<Precision> precision{};
  // For a claim about storage: an output must hold only values of this type.
  std::optional<ElementType> stored_as{};

  // Each takes the place of the profile that the backend is held to.
  std::optional<Profile> profile{};
  bool any_rounding = false;

  FaultGroup group = FaultGroup::kOperator;
  // Several families have this cause, and a backend has it in all of their operators at once.
  bool is_shared = false;

  [[nodiscard]] bool is_about_profile() const { return profile || any_rounding; }
  // Such a hypothesis follows from an operator's definition, and its words state no condition.
  [[nodiscard]] bool is_generic() const {
    return group == FaultGroup::kSkippedNode ||
           (group >= FaultGroup::kIgnoredAttribute && group <= FaultGroup::kForcedAttribute);
  }
  // Such a hypothesis admits all that the reference does, and more.
  [[nodiscard]] bool widens() const {
    return precision || any_rounding || readings.has(kInexactBoundary);
  }
};

using Hypotheses = std::vector<FaultHypothesis>;

// In order of preference.
const Hypotheses& all_hypotheses();

void add_to_group(Hypotheses& hypotheses, FaultGroup group, Hypotheses more);

}  // namespace opdiff
