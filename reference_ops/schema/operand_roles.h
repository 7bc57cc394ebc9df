#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// What each input of a standard ONNX or TFLite operator is for, whether the reference has the
// operator or not.
enum class OperandRole {
  kMoved,     // its elements are copied or selected
  kTerm,      // of elementwise arithmetic
  kCompared,  // only its order or truth matters
  kUnread,    // only its shape matters
  kSetting,   // a shape, a list of axes, a count or a condition
  kIndex,
  kDivisor,
  kExponent,
  kScale,
  kZeroPoint,
  kData,     // of any other standard operator
  kWeights,  // the factors that a layer has learnt
  kBias,     // the terms that a layer adds to its sums
  kUnknown,  // of a contrib or custom operator, a function or a subgraph
};

OperandRole role_of(const Node& node, size_t slot);

// Whether the format itself defines the operator.
bool is_standard_operator(const Node& node);

}  // namespace opdiff
