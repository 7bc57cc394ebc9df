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
  // The value's type and shape. It is empty after an ONNX operator that the reference lacks.
  [[nodiscard]] std::optional<Form> form(const std::string& name) const;
  // The tensor of an initializer or a Constant node, or null for any other value.
  [[nodiscard]] const Tensor* constant(const std::string& name) const;
  // Whether the value follows from constants alone, so that a compiler can fold it.
  [[nodiscard]] bool is_folded(const std::string& name) const { return folded_.contains(name); }
  // The value as the reference computes it, or null if it cannot.
  [[nodiscard]] const Tensor* value(const std::string& name) const;

 private:
  const Graph& graph_;
  NamedTensors values_;
  std::set<std::string> constants_;
  std::set<std::string> folded_;
};

}  // namespace opdiff
