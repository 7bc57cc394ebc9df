#pragma once

#include "harness/judge/trial.h"

// How far a layer's results are from the reference's, beside what its bounds allow. This is only
// shown to the user, and decides no verdict.
namespace opdiff {

// Where a tensor is wrong, seen along two of its axes. A cell stands for a block of both, and for
// all indices of the other axes.
struct ErrorMap {
  static constexpr uint8_t kLargestLevel = 99;
  static constexpr uint8_t kLevelWithoutSize = 100;  // a NaN, an infinity, or only other bits

  struct Side {
    int64_t axis = -1;  // -1 if the tensor has no further axis that is longer than 1
    int64_t cells = 1;
    int64_t block = 1;  // indices in a cell
  };
  Side rows;
  Side columns;
  // For each cell, 0 if it is within bounds. Otherwise its largest error, where kLargestLevel is
  // that of the whole tensor.
  std::vector<uint8_t> levels{};
};

// The figures are those of the element that uses the most of its allowance.
struct LayerError {
  Tensor form;  // a placeholder
  int64_t position = 0;
  double error = 0;
  double allowance = 0;
  double share = 0;  // error / allowance; above 1 only if the element is wrong, and maybe infinite
  int64_t wrong_elements = 0;
  double largest_wrong_error = 0;  // of those that are finite
  std::vector<ErrorMap> maps{};    // only if an element is wrong
};

using SharedLayerError = std::shared_ptr<const LayerError>;
using LayerErrors = std::map<std::string, SharedLayerError>;  // by the name of an output

// Null if the forms differ, or if no element has a bound.
SharedLayerError measure_error(const Bound& bound, const Tensor& expected, const Tensor& actual);
// The worst output of a piece's first call. It evaluates the reference, and is null if that fails.
SharedLayerError measure_piece(const Case& piece, const Bounds& bounds, const Tensors& actual);
// For each output, its worst call.
LayerErrors measure_errors(const Trial& trial);

// Each gives the error with the larger share, and takes null as none.
SharedLayerError worse_of(const SharedLayerError& a, const SharedLayerError& b);
SharedLayerError worst_of(const LayerErrors& errors);

}  // namespace opdiff
