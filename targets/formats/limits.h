#pragma once

#include "reference_ops/core/graph.h"

// What keeps a small file from taking the machine down. docs/commands.md states each limit.
namespace opdiff {

constexpr int64_t kMostNodes = 500'000;

// Throws if the graph's nodes, depth, nesting or declared tensors are past a limit.
void check_limits(const Graph& graph);

// Throws if nodes would make huge tensors from small operands, as ConstantOfShape, Tile and Resize
// can. It finds their sizes without making them, before any backend tries to.
void check_growth(const Graph& graph, const NamedTensors& inputs);

}  // namespace opdiff
