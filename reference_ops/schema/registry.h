#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The newest opset known to leave these operators as they are here.
constexpr int kNewestOpset = 29;

std::span<const Operator> all_operators();

// Null if the reference lacks the operator.
const Operator* find_operator(std::string_view op_type);
// Throws if the reference lacks the operator.
const Operator& operator_named(std::string_view op_type);
// Also throws unless the node has a form that the operator takes at `opset`.
const Operator& operator_for(const Node& node, int opset);

// The readings of all operators, with the disputed ones first. Where two fit a backend's output,
// the earlier is named as the cause.
std::span<const Reading* const> all_readings();
// The names of the operators that have this reading.
std::vector<std::string_view> operators_with(const Reading& reading);

// The kind of the node's operator, or kCopy if this node only copies. Empty if the reference lacks
// the operator.
std::optional<OperatorKind> node_kind(const Node& node);
// Whether the node rounds its results, so that coarse arithmetic could explain a wrong one.
bool may_lose_precision(const Node& node);
// Whether the node gives a tensor that is stored in the model, as Constant does.
bool is_constant_node(const Node& node);

}  // namespace opdiff
