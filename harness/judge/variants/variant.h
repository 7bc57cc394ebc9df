#pragma once

#include <functional>

#include "harness/judge/outcome.h"
#include "reference_ops/core/graph.h"
#include "reference_ops/numerics/error_model.h"
#include "reference_ops/schema/readings.h"

// The reference with one thing changed. If a backend's output fits one, that names its fault.
#include "harness/judge/variants/cause.h"
#include "reference_ops/ops/resize/readings.h"

namespace opdiff {

// A node that a variant may edit. Each edit tells whether it changed anything.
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

struct FaultHypothesis {
  OpTypes op_types;  // empty: any
  Cause cause;
  // Called for each node of those types. The variant applies if it is ever true.
  std::function<bool(const Site&)> edit;
  Outcome outcome = Outcome::kMismatch;
  Readings readings{};
  std::optional<Precision> precision{};
  // For a claim about storage: an output must hold only values of this type.
  std::optional<ElementType> stored_as{};

  // Each takes the place of the profile that the backend is held to.
  std::optional<Profile> profile{};
  bool any_rounding = false;

  // Such a variant admits all that the reference does, and more.
  [[nodiscard]] bool widens() const {
    return precision || any_rounding || readings.has(kInexactBoundary);
  }
};

using Hypotheses = std::vector<FaultHypothesis>;

// In order of preference: disputed readings, then faults of logic, then coarser precisions.
const Hypotheses& all_hypotheses();

// The parts of that list.
Hypotheses reading_hypotheses(bool disputed);
Hypotheses attribute_hypotheses();
Hypotheses recurrent_hypotheses();
Hypotheses activation_hypotheses();
Hypotheses movement_hypotheses();
Hypotheses resize_hypotheses();
Hypotheses graph_hypotheses();
Hypotheses precision_hypotheses();
Hypotheses tflite_hypotheses();
Hypotheses profile_hypotheses();

void add_ignored(Hypotheses& hypotheses, const OpTypes& op_types, const Strings& attributes);
void add_forced(Hypotheses& hypotheses, const OpTypes& op_types, const std::string& attribute,
                const Attribute& value);

inline const OpTypes kRecurrentOps{"LSTM", "GRU", "RNN"};

}  // namespace opdiff
