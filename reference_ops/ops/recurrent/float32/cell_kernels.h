#pragma once

#include "reference_ops/ops/recurrent/float32/cells.h"

namespace opdiff {

// Sum j is within error · norms[j] of middles[j].
struct RowSums {
  const double* middles;
  const double* norms;
  double error;
};

// One batch row's step. Each gate's block of each array is `units` long: a whole number of vectors.
struct CellRow {
  CellOptions options;
  int64_t units;
  const float* input_bias;
  const float* recurrent_bias;
  const float* peepholes;
  RowSums from_x;
  RowSums from_h;
  RowSums from_reset_h;  // a GRU's hidden gate; its middles are null unless r comes first
  const float* h;
  const float* c;
  float* new_h;
  float* new_c;
};

struct CellKernels {
  // Each writes NaN where double precision cannot tell the rounding, and says whether it did.
  bool (*rnn)(const CellRow& row);
  bool (*gru)(const CellRow& row);
  bool (*lstm)(const CellRow& row);
  // r ⊙ h
  void (*reset)(const CellRow& row, double* middles, double* radii);

  template <int>
  static CellKernels with_lanes();
};

}  // namespace opdiff
