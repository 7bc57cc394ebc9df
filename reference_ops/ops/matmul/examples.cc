#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(matmul) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  const Tensor bytes = data({2, 3}, kInt8);
  return {{"MatMul", {x, data({4, 1, 3, 2})}},
          {"MatMul", {data({3}), data({3})}},
          {"Gemm", {data({3, 2}), data({3, 4}), data({4})}, {{"transA", 1}, {"alpha", 0.5F}}},
          {"tfl.FULLY_CONNECTED", {x, data({4, 3}), data({4})}, {{"keep_num_dims", 1}}},
          giving(kInt8,
                 {"tfl.FULLY_CONNECTED", {bytes, data({4, 3}, kInt8), int32s({9, -90, 0, 900})}})};
}

}  // namespace
}  // namespace opdiff::testing
