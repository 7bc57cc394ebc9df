#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// Whether PyTorch's or Keras's exporters would write a case with these features. Sizes and ranks do
// not count, but for a length of 0, so a shrunk case gets the same answer as the model it came
// from.
bool is_realistic(const Spec& spec);

// What `test --realistic` draws: a realistic case that also has the types, the ranks and the
// constant parameters that even a narrow backend takes.
bool is_typical_export(const Spec& spec);

}  // namespace opdiff
