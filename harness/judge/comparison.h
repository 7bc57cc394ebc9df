#pragma once

#include "reference_ops/interpreter/graph_bounds.h"

namespace opdiff {

// A fixed tolerance from the user, which replaces the derived bounds.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

Bound within_tolerance(const Tensor& expected, const Tolerance& tolerance);

// How accurate a backend has to be.
struct AccuracyPolicy {
  Precision precision{};
  std::optional<Tolerance> tolerance{};
  bool tests_rms_error = false;  // as judge/rms_error.h does
};

// Gives the bounds for each call on one loaded model in turn, and carries the model's state from
// one call to the next. It uses bound_graph, unless the policy has a tolerance.
class CallBounds {
 public:
  explicit CallBounds(const AccuracyPolicy& policy, Readings readings = {})
      : policy_(policy), readings_(std::move(readings)) {}
  Bounds next(const Graph& graph, const NamedTensors& inputs, const Tensors& observed = {});

 private:
  AccuracyPolicy policy_;
  Readings readings_;
  NamedBounds variables_;
  NamedTensors values_;  // of the previous call; used only with a tolerance
};

// Whether two tensors have the same type and shape.
bool have_one_form(const Tensor& a, const Tensor& b);

// For these two, `actual` must have the bound's type and shape.
bool admits(const Bound& bound, const Tensor& actual, int64_t position);
Ints wrong_positions(const Bound& bound, const Tensor& actual);
// Whether the count, types, shapes and values of the outputs are all allowed.
bool admits(const Bounds& bounds, const Tensors& actual);

// False if, for most elements of any one output, the bound is too wide to tell right from wrong.
bool is_conclusive(const std::vector<Bounds>& calls, const AccuracyPolicy& policy);

}  // namespace opdiff
