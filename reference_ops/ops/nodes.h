#pragma once

#include "reference_ops/core/graph.h"

// The nodes that generic code writes into a graph.
namespace opdiff {

inline Node constant_node(std::string output, Tensor value) {
  return {"Constant", {}, {std::move(output)}, {{"value", std::move(value)}}};
}

inline Node identity_node(std::string input, Strings outputs) {
  return {"Identity", {std::move(input)}, std::move(outputs)};
}

}  // namespace opdiff
