#pragma once

#include <span>

#include "reference_ops/numerics/error_model.h"

namespace opdiff {

constexpr double kLayerNormEpsilon = 1e-8F;

// Turns the ranges of one row into those of (x − mean) / sqrt(variance + epsilon).
// `step` is that of the row's integer grid, or 0 for floats.
void standardise(Intervals& row, const ErrorModel& model, double step);

}  // namespace opdiff
