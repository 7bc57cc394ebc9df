#pragma once

#include <climits>

#include "reference_ops/core/graph.h"

// All operators of both formats and their attributes, whether the reference has them or not.
namespace opdiff {

struct AttributeSchema {
  bool is_number = false;
  std::map<int, Strings> defaults{};  // from each opset on; empty: none
  Strings words{};                    // all that it can be; empty if that is not known
  bool words_are_numbered = false;    // a TFLite enum
};

struct OperatorSchema {
  std::map<std::string, AttributeSchema, std::less<>> attributes{};
  int64_t most_inputs = INT_MAX;
  int64_t most_outputs = INT_MAX;
  Ints versions{};  // ONNX only: the opsets that changed it, in rising order
};

// By Node::op_type.
const std::map<std::string, OperatorSchema, std::less<>>& operator_schemas();

// The op_types, of either format, that a user may mean by this name.
Strings operators_spelt_like(const std::string& name);

// The default of an attribute where ONNX gives it only in prose, since it depends on the node.
// `rank` is that of the node's first input.
std::optional<Attribute> implied_default(const Node& node, const std::string& attribute,
                                         int64_t rank);

// Whether the node's `axis` counts the axes of its output, and not those of its first input.
bool axis_is_of_output(const Node& node);

// In lower case and without underscores, so that other spellings of a name compare equal.
std::string loose_spelling(std::string_view name);

}  // namespace opdiff
