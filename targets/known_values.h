#pragma once

#include "targets/case.h"

namespace opdiff {

// What a compiler knows of a model, given the shapes of one call's inputs.
class KnownValues {
 public:
  KnownValues(const Graph& graph, const NamedTensors& inputs);

  struct Form {
    ElementType type;
    Shape shape;
  };
  // Empty behind an ONNX operator that the reference lacks.
  [[nodiscard]] std::optional<Form> form(const std::string& name) const;
  // Of an initializer or a Constant node; otherwise null.
  [[nodiscard]] const Tensor* constant(const std::string& name) const;
  // Whether it follows from constants alone.
  [[nodiscard]] bool is_folded(const std::string& name) const { return folded_.contains(name); }
  // As the reference computes it; null if it cannot.
  [[nodiscard]] const Tensor* value(const std::string& name) const;

 private:
  const Graph& graph_;
  NamedTensors values_;
  std::set<std::string> constants_;
  std::set<std::string> folded_;
};

}  // namespace opdiff
