#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// What an NPU's own arithmetic is allowed between Quantize and Dequantize nodes. It rests on
// measurements, and is no proof: see docs/numerics.md.
class QuantizedAllowance {
 public:
  // It allows nothing unless the precision is a quantised one, and the graph has such nodes.
  QuantizedAllowance(const Graph& graph, const Precision& precision);

  // What only copies or converts has no coarse arithmetic to be excused. But an NPU without float32
  // gives even a copy back in 16 bits.
  [[nodiscard]] const Precision& precision_of(const Node& node) const;
  // For each output of a node that computes: the step of the Quantize node that reads it, or 0.
  [[nodiscard]] std::vector<double> steps_of(const Node& node) const;
  // The value that this one becomes by way of Quantize and Dequantize; otherwise its own name.
  [[nodiscard]] std::string dequantized(const std::string& name) const;

 private:
  const Precision& declared_;
  Precision plain_;
  const std::vector<Port>& outputs_;
  std::map<std::string, double> steps_;
  std::map<std::string, std::string> converted_;
};

}  // namespace opdiff
