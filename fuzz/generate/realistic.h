#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// Whether PyTorch's or Keras's exporters would write a case with these features. Sizes and ranks do
// not count, but for a length of 0, so a shrunk case gets the same answer as the model it came
// from.
bool is_realistic(const Spec& spec);

}  // namespace opdiff
