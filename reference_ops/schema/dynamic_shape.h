#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The `infer` of an operator whose results' shapes depend on the values of its data, as NonZero's
// do. If its bound has an undefined element, then its shape is in doubt too.
struct DynamicShape {
  Tensors operator()(const Invocation&) const {
    fail("the shape of its result depends on the values of its data");
  }
};

inline bool has_dynamic_shape(const Operator& op) {
  return op.infer.target<DynamicShape>() != nullptr;
}

}  // namespace opdiff
