#pragma once

#include "reference_ops/interpreter/graph_bounds.h"

namespace opdiff {

// A user's fixed tolerance, which takes the place of the derived bounds.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

Bound within_tolerance(const Tensor& expected, const Tolerance& tolerance);

// What a backend is held to.
struct AccuracyPolicy {
  Precision precision{};
  std::optional<Tolerance> tolerance{};
};

// As bound_graph, for the calls on one loaded model in turn. It honours a tolerance.
class CallBounds {
 public:
  explicit CallBounds(const AccuracyPolicy& policy, Readings readings = {})
      : policy_(policy), readings_(std::move(readings)) {}
  Bounds next(const Graph& graph, const NamedTensors& inputs, const Tensors& observed = {});

 private:
  AccuracyPolicy policy_;
  Readings readings_;
  NamedBounds variables_;
  NamedTensors values_;  // of the call before, under a tolerance
};

bool same_form(const Bound& bound, const Tensor& actual);  // type and shape
// Both need the same form.
bool admits(const Bound& bound, const Tensor& actual, int64_t position);
Ints wrong_positions(const Bound& bound, const Tensor& actual);
bool admits(const Bounds& bounds, const Tensors& actual);

// False if, for most elements of any one output, the bound is too wide to tell right from wrong.
bool is_conclusive(const std::vector<Bounds>& calls, const AccuracyPolicy& policy);

}  // namespace opdiff
