#pragma once

#include <climits>

#include "reference_ops/core/graph.h"

// The operators of both formats and their attributes, as far as rules need to know them.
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
};

// By Node::op_type.
const std::map<std::string, OperatorSchema, std::less<>>& operator_schemas();

// The op_types that a rule means by this name. Throws, with the cause, if there is none.
Strings operators_named(const std::string& name, const std::vector<Format>& formats);

// In lower case and without underscores, so that other spellings of a name compare equal.
std::string loose_spelling(std::string_view name);

}  // namespace opdiff
