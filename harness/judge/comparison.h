#pragma once

#include "reference_ops/graph_bounds.h"

namespace opdiff {

// A user's fixed tolerance, which takes the place of the derived bounds.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// What a backend is held to.
struct Standard {
  Precision precision{};
  std::optional<Tolerance> tolerance{};
};

// As bound_graph, but honours a tolerance.
Bounds allowed_outputs(const Graph& graph, const NamedTensors& inputs, const Standard& standard,
                       Readings readings = {}, const Tensors& observed = {});

bool same_form(const Bound& bound, const Tensor& actual);  // type and shape
// Both need the same form.
bool admits(const Bound& bound, const Tensor& actual, int64_t position);
Ints wrong_positions(const Bound& bound, const Tensor& actual);
bool admits(const Bounds& bounds, const Tensors& actual);

// False if, for most elements, the bound is too wide to tell right from wrong.
bool is_conclusive(const std::vector<Bounds>& calls, const Standard& standard);

}  // namespace opdiff
