#pragma once

#include "fuzz/case/spec.h"
#include "targets/case.h"

namespace opdiff {

// A case line with the same operators, attributes and shapes, if the graph is a chain of operators
// that have stages. A line holds no name, weight or calibration value.
std::optional<Spec> as_line(const Case& piece);

// What StageKind::read_node is given.
struct NodeWithValues {
  const Node& node;
  const NamedTensors& values;
  bool is_first;

  [[nodiscard]] const Tensor& input(size_t slot) const { return values.at(node.inputs.at(slot)); }
  // Copies the inputs from `first_slot` on to these keys, but for those that are absent or empty.
  void copy_lists(size_t first_slot, const Words& keys, Stage& stage) const;
};

}  // namespace opdiff
