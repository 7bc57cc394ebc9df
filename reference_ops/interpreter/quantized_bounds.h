#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The extra error that an NPU is allowed between Quantize and Dequantize nodes. It rests on
// measurements and is no proof: see docs/numerics.md.
class QuantizedAllowance {
 public:
  // It allows nothing unless the precision is a quantised one, and the graph has such nodes.
  QuantizedAllowance(const Graph& graph, const Precision& precision);

  // The precision to bound a node by. A node that only copies or converts does no coarse
  // arithmetic, so it gets the default. The exception is a graph's output, since an NPU without
  // float32 returns even a copy in 16 bits.
  [[nodiscard]] const Precision& precision_of(const Node& node) const;
  // For each output of a node that computes: the step of the Quantize node that reads it, or 0.
  [[nodiscard]] std::vector<double> steps_of(const Node& node) const;
  // The name of the value after a Quantize and a Dequantize node, or `name` if no such pair
  // follows.
  [[nodiscard]] std::string dequantized(const std::string& name) const;

 private:
  const Precision& declared_;
  Precision plain_;
  const std::vector<Port>& outputs_;
  std::map<std::string, double> steps_;
  std::map<std::string, std::string> converted_;
};

}  // namespace opdiff
