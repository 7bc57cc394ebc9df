#include "harness/model/product_overflow.h"

#include <cmath>

#include "harness/model/piece_verdict.h"
#include "reference_ops/ops/quantize/quantize.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

const Tensor* constant_input(const Graph& graph, const Node& node, size_t slot) {
  const auto found =
      node.has_input(slot) ? graph.constants.find(node.inputs[slot]) : graph.constants.end();
  return found == graph.constants.end() ? nullptr : &found->second;
}

// Whether the node dequantises constants of this type that have no zero point.
bool dequantizes_symmetric(const Graph& graph, const Node& node, ElementType type) {
  if (!is_dequantize_node(node)) return false;
  const Tensor* values = constant_input(graph, node, 0);
  const Tensor* zero_point = constant_input(graph, node, 2);
  return values && values->type() == type && constant_input(graph, node, 1) &&
         (!node.has_input(2) || (zero_point && *zero_point == Tensor(type, zero_point->shape())));
}

// Drops the lowest bit of each weight. A bias changes with them, since optimisers fuse a layer only
// if its bias has the product of the other scales.
Case without_lowest_bits(Case test, bool halves) {
  Graph& graph = test.graph;
  const Graph before = graph;
  for (Node& node : graph.nodes) {
    if (!dequantizes_symmetric(before, node, ElementType::kInt8) &&
        !dequantizes_symmetric(before, node, ElementType::kInt32))
      continue;
    for (const size_t slot : {0, 1}) {
      const Tensor old = before.constants.at(node.inputs[slot]);
      std::vector<double> values = old.reals();
      for (double& value : values)
        value = slot == 0 ? std::trunc(value / 2) * (halves ? 1 : 2) : value * (halves ? 2 : 1);
      // Other nodes may share the old constant.
      node.inputs[slot] =
          fmt::format("{} {} of {}", halves ? "halved" : "even", slot, node.outputs[0]);
      graph.constants.emplace(node.inputs[slot],
                              Tensor::from_reals(old.type(), old.shape(), values));
    }
  }
  test.model_bytes.clear();
  return test;
}

}  // namespace

const FaultHypothesis& product_overflow() {
  static const FaultHypothesis hypothesis{
      {},
      {"byte_products_overflow",
       "sums of 8-bit products overflow; it is right with 7-bit weights (reduce_range)"},
      [](const Site&) { return false; }};
  return hypothesis;
}

bool has_product_overflow(const Trial& trial, const TargetSession& target_session) {
  const Graph& graph = trial.graph();
  const auto has_weights = [&](const Node& node) {
    return dequantizes_symmetric(graph, node, ElementType::kInt8);
  };
  const auto is_product = [](const Node& node) {
    return node_kind(node) == OperatorKind::kSumOfProducts;
  };
  if (trial.outcome != Outcome::kMismatch || trial.is_held_to_host ||
      std::ranges::none_of(graph.nodes, has_weights) ||
      std::ranges::none_of(graph.nodes, is_product))
    return false;
  const auto has_outcome = [&](bool halves, Outcome outcome) {
    const std::optional<Trial> changed =
        judge_if_able(without_lowest_bits(trial.built.test, halves), target_session);
    return changed && changed->outcome == outcome;
  };
  return has_outcome(true, Outcome::kPass) && has_outcome(false, Outcome::kMismatch);
}

}  // namespace opdiff
