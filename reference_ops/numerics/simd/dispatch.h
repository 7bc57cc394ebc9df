#pragma once

#include <vector>

namespace opdiff {

// Each *_simd.cc is compiled three times, for vectors of 2, 4 and 8 doubles. On x86-64 those are
// SSE2, AVX2 and AVX-512. The bits of a result never depend on the width.

// The vector widths that this CPU can run, with the widest last.
std::vector<int> supported_lanes();
// The width in use. It is the widest, unless a test or benchmark has set another.
int& chosen_lanes();

template <class Kernels>
Kernels chosen_kernels() {
  if (chosen_lanes() == 8) return Kernels::template with_lanes<8>();
  if (chosen_lanes() == 4) return Kernels::template with_lanes<4>();
  return Kernels::template with_lanes<2>();
}

}  // namespace opdiff
