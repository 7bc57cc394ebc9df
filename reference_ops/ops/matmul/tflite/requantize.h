#pragma once

#include <span>

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/affine.h"

// Takes a layer's integer sums to its quantised output. docs/profiles.md names these roundings.
namespace opdiff::tfl {

enum class SumRounding {
  kDouble,
  kTiesUp,
  // These two round ties up in whole blocks, and use double rounding for the rest.
  kTiesUpInBlocksOf8Channels,
  kTiesUpInBlocksOf16,
  kShortMultiplier,  // 16 bits of the mantissa, for a sum of 64 bits
  kFloat64,
  kFloat32,
};

// How one kernel multiplies its sums by input scale · weight scale / output scale.
struct Rescaling {
  SumRounding rounding = SumRounding::kDouble;
  bool multiplies_scales_in_float32 = false;
  bool has_64_bit_sums = false;  // otherwise they wrap round at 32
};

// The lowest and the highest integer that the fused activation leaves.
struct ActivationLimits {
  // `ties_to_even` is for kernels that round the real limit after they add the zero point.
  ActivationLimits(const Invocation& call, bool ties_to_even);

  int64_t lowest;
  int64_t highest;
};

// Writes the first output of a node, row by row. A row has one sum for each channel.
class Requantizer {
 public:
  Requantizer(const Invocation& call, const Shape& shape, float input_scale,
              const Floats& weight_scales, Rescaling rescaling);

  void add_row(std::span<const int64_t> sums);
  [[nodiscard]] const Tensor& result() const { return result_; }

 private:
  // `steps_of(channel, sum)` gives the result's distance from its zero point.
  template <class StepsOf>
  void write_row(std::span<const int64_t> sums, StepsOf steps_of);

  Rescaling rescaling_;
  Affine out_;
  ActivationLimits limits_;
  std::vector<double> ratios_;
  std::vector<Multiplier> multipliers_;
  Tensor result_;
  int64_t written_ = 0;
};

}  // namespace opdiff::tfl
