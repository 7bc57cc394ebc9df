#pragma once

#include "reference_ops/core/graph.h"

// What keeps a small file from taking the machine down. docs/commands.md states each limit.
namespace opdiff {

constexpr int64_t kMostNodes = 500'000;

// Of its nodes, its depth, its nesting and what it declares.
void check_limits(const Graph& graph);

// Of what its nodes would make from small operands, as ConstantOfShape, Tile and Resize do. A
// backend must not be the first to try.
void check_growth(const Graph& graph, const NamedTensors& inputs);

}  // namespace opdiff
