#pragma once

#include "targets/case.h"

namespace opdiff {

// A new graph of the same operators and attributes, under new names. Unless `keeps_values`, its
// weights, inputs and quantisation are made up. A value carries over only by its role, as a shape
// or a list of axes does, or as a constant that everyone uses. Options that opdiff does not know
// are left out.
Case anonymize(const Case& piece, bool keeps_values);

// The same case with every length `from`, in shapes and in lists, changed to `to`. It may be
// invalid.
Case with_length(Case test, int64_t from, int64_t to);

}  // namespace opdiff
