#pragma once

#include "fuzz/case/spec.h"
#include "targets/case.h"

namespace opdiff {

struct BuiltCase {
  Case test;
  std::vector<Tensors> expected;  // the reference's outputs, for each call
  std::vector<Shape> shapes;      // in the first call: into each stage, then out of the last
  std::vector<Shape> results{};   // out of each stage
};

// Throws unless the model is valid by the letter of the specification, which is stricter than
// what the reference accepts: a backend must never be blamed for a doubtful model.
BuiltCase build(const Spec& spec);
std::optional<BuiltCase> build_if_valid(const Spec& spec);

}  // namespace opdiff
