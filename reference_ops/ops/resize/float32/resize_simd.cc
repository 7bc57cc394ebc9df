#include "reference_ops/numerics/simd/lanes.h"
#include "reference_ops/ops/resize/float32/kernels.h"

namespace opdiff {
namespace {

using namespace simd;

void resample_across(const ResizeKernels::Across& pass) {
  const int32_t* indices = pass.indices;
  const double* weights = pass.weights;
  const float* row = pass.row;
  for (int64_t j = 0; j < pass.width; j += kLanes) {
    Doubles sum{};
    Doubles size{};
    for (int64_t tap = 0; tap < pass.taps; ++tap, indices += kLanes, weights += kLanes) {
      const Doubles term = gather(row, indices) * load(weights);
      sum += term;
      size += magnitude(term);
    }
    store(pass.sums + 2 * j, sum);
    store(pass.sums + 2 * j + kLanes, size);
  }
}

bool resample_down(const ResizeKernels::Down& given) {
  const ResizeKernels::Down pass = given;  // or each store would make the compiler read it again
  Undecided undecided;
  for (int64_t j = 0; j < pass.width; j += kLanes) {
    Doubles sum{};
    Doubles size{};
    for (int64_t tap = 0; tap < pass.taps; ++tap) {
      sum += pass.weights[tap] * load(pass.rows[tap] + 2 * j);
      size += __builtin_fabs(pass.weights[tap]) * load(pass.rows[tap] + 2 * j + kLanes);
    }
    const Doubles divisor = pass.divisor * load(pass.divisors + j);
    const Doubles share = pass.relative_error * load(pass.divisors + pass.width + j);
    const Doubles reach = size < pass.exact_below ? Doubles{} : size * share;
    store(pass.results + j, undecided.note(decide(sum / divisor, reach)));
  }
  return undecided.any();
}

float least_nonzero(const float* values, int64_t count) {
  // Taking 1 from the bits makes zero the largest.
  uint32_t least = 0x7f800000 - 1;
  for (int64_t k = 0; k < count; ++k) {
    const uint32_t bits = (load_as<uint32_t>(values + k) & INT32_MAX) - 1;
    least = bits < least ? bits : least;
  }
  ++least;
  return load_as<float>(&least);
}

}  // namespace

template <int>
ResizeKernels ResizeKernels::with_lanes() {
  return {resample_across, resample_down, least_nonzero};
}
template ResizeKernels ResizeKernels::with_lanes<kLanes>();

}  // namespace opdiff
