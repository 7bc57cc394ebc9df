#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(matmul) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  const Tensor bytes = data({2, 3}, kInt8);
  const Tensor zero = integers(kInt8, {7}).reshaped({});
  return {{"MatMul", {x, data({4, 1, 3, 2})}},
          {"MatMul", {data({3}), data({3})}},
          {"Gemm", {data({3, 2}), data({3, 4}), data({4})}, {{"transA", 1}, {"alpha", 0.5F}}},
          {"Einsum", {x, data({4, 2, 3})}, {{"equation", "bij, kbj -> kib"}}},
          {"Einsum", {data({2, 3, 3})}, {{"equation", "...ii"}}},
          {"Einsum", {data({2, 3}), data({3, 2}), data({2})}, {{"equation", "ij,jk,k"}}},
          {"MatMulInteger", {bytes, data({3, 4}, kInt8), integers(kInt8, {1, -2}), zero}},
          {"QLinearMatMul",
           {bytes, floats({}, {0.02}), zero, data({2, 3, 2}, kInt8), floats({0.01, 0.03}),
            integers(kInt8, {0, 5}), floats({}, {0.04}), zero}},
          {"tfl.FULLY_CONNECTED", {x, data({4, 3}), data({4})}, {{"keep_num_dims", 1}}},
          giving(kInt8,
                 {"tfl.FULLY_CONNECTED", {bytes, data({4, 3}, kInt8), int32s({9, -90, 0, 900})}}),
          {"tfl.BATCH_MATMUL", {x, data({4, 1, 2, 3})}, {{"adj_y", 1}}},
          giving(kInt8, {"tfl.BATCH_MATMUL", {bytes, data({3, 2, 4}, kInt8)}, {{"adj_x", 1}}})};
}

}  // namespace
}  // namespace opdiff::testing
