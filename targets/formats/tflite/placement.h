#pragma once

#include "reference_ops/core/tensor.h"

namespace opdiff {

// Which of a TFLite model's nodes a delegate took. Empty if the target has no delegate.
struct Placement {
  struct Entry {
    int64_t subgraph;
    int64_t node;
    std::string op;
    bool delegated;
  };

  std::vector<Entry> nodes{};

  // From a worker's rows of subgraph, node, builtin code, and 1 if delegated.
  static Placement of(const Tensor& rows);

  [[nodiscard]] bool delegates_any() const;
  [[nodiscard]] bool leaves_any() const;
  // The runs of delegated nodes in the main graph.
  [[nodiscard]] int64_t partitions() const;
  // "WHILE runs on the CPU", of the first such node.
  [[nodiscard]] std::string first_left() const;
  // "The delegate ran TRANSPOSE (node 0). The CPU ran SLICE (nodes 1, 2)."
  [[nodiscard]] std::string describe() const;
};

}  // namespace opdiff
