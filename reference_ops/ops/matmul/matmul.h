#pragma once

#include "reference_ops/numerics/contraction/contraction.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

// The sums of NumPy's matmul.
ProductSums matmul_sums(const Shape& a, const Shape& b);

// A node's sums, with the slots of its inputs that are a, b and c.
struct NodeSums {
  ProductSums sums;
  size_t a = 0;
  size_t b = 1;
  std::optional<size_t> c{};
};

// Gives the operator `infer`, `evaluate` and, if it has none, `bound`. `plan` checks the node.
Operator summing_products(NodeSums (*plan)(const Invocation&), Operator op);

}  // namespace opdiff
