#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff {

std::vector<int> supported_lanes() {
  std::vector<int> lanes{2};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) lanes.push_back(4);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    lanes.push_back(8);
#endif
  return lanes;
}

int& chosen_lanes() {
  static int lanes = supported_lanes().back();
  return lanes;
}

}  // namespace opdiff
