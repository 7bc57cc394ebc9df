#pragma once

#include <span>

#include "reference_ops/numerics/error_model.h"

// A hybrid kernel takes each row of floats through int8 before it multiplies it by int8 weights.
namespace opdiff {

enum class RowQuantization { kNone, kSymmetric, kAsymmetric };

struct Int8Row {
  std::vector<double> steps;  // the integers, less their zero point
  double scale;               // NaN if a value is not finite
};

// As LiteRT quantises a row of float32 values. It must not be empty, and `how` must not be kNone.
Int8Row quantize_row(std::vector<double> row, RowQuantization how);

// The real values that LiteRT's int8 row stands for. `row` holds float32 values.
std::vector<double> through_int8(std::vector<double> row, RowQuantization how);

// The same for each row of `width` ranges, as an implementation under `model` may round them.
Intervals through_int8(Intervals rows, int64_t width, RowQuantization how, const ErrorModel& model);

}  // namespace opdiff
