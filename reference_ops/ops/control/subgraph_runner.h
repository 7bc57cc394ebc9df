#pragma once

#include "reference_ops/interpreter/graph_bounds.h"

// If, Loop and Scan are each written once, on bounds. To evaluate, those are exact tensors, and to
// infer, they may be placeholders.
namespace opdiff {

// Runs the subgraphs of one node, with the outer values that they read.
class SubgraphRunner {
 public:
  enum class Mode { kInfer, kEvaluate, kBound };

  SubgraphRunner(const Invocation& call, Mode mode);
  explicit SubgraphRunner(const BoundInvocation& bounding);

  [[nodiscard]] const Invocation& call() const { return call_; }
  [[nodiscard]] bool only_infers() const { return mode_ == Mode::kInfer; }
  // One of the node's own inputs. The first throws if it is left out, and the second gives null.
  [[nodiscard]] const Bound& input(size_t slot) const;
  [[nodiscard]] const Bound* optional_input(size_t slot) const;
  [[nodiscard]] Bounds inputs_from(size_t slot) const;

  // Checks how many inputs and outputs the subgraph in this attribute has.
  [[nodiscard]] const Graph& subgraph(std::string_view name, size_t inputs,
                                      size_t least_outputs) const;
  [[nodiscard]] Bounds run(const Graph& graph, Bounds inputs) const;
  // The types and shapes of what `run` would give. See infer_subgraph for `wanted`.
  [[nodiscard]] Bounds infer(const Graph& graph, const Bounds& inputs,
                             const Strings& wanted = {}) const;

 private:
  [[nodiscard]] NamedTensors nominal_values(const Graph& graph, const Bounds& inputs) const;

  const Invocation& call_;
  Mode mode_;
  const Precision* precision_ = nullptr;
  std::vector<std::optional<Bound>> inputs_;
  NamedBounds outer_;
};

// Completes the definition of an operator that runs subgraphs.
Operator controlling(Bounds (*run)(const SubgraphRunner&), Operator op);

Tensors nominals_of(const Bounds& bounds);
// The value of a condition, which must be one bool.
bool truth_of_condition(const Tensor& condition, std::string_view name);

}  // namespace opdiff
