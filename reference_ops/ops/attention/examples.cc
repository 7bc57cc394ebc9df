#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(attention) {
  const Single plain{
      "Attention", {data({2, 2, 3, 4}), data({2, 1, 5, 4}), data({2, 1, 5, 2})}, {}, 24};
  const Tensor mask = Tensor::from_ints(ElementType::kBool, {4}, {1, 0, 1, 1});
  const Tensor angles = data({5, 2});
  return {
      plain.with("is_causal", 1),
      plain.with_input(3, mask).with_input(6, int64s({3, 5})),
      {"Attention",
       {data({1, 2, 6}), data({1, 2, 6}), data({1, 2, 4}), data({2, 3}), data({1, 2, 1, 3}),
        data({1, 2, 1, 2})},
       {{"q_num_heads", 2}, {"kv_num_heads", 2}, {"softcap", 2.0F}, {"qk_matmul_output_mode", 3}},
       23,
       4},
      {"RotaryEmbedding",
       {data({1, 2, 3, 6}), angles, data({5, 2}), int64s({4, 0, 2}).reshaped({1, 3})},
       {{"rotary_embedding_dim", 4}},
       23},
      {"RotaryEmbedding",
       {data({2, 3, 8}), data({2, 3, 2}), data({2, 3, 2})},
       {{"num_heads", 2}, {"interleaved", 1}},
       23}};
}

}  // namespace
}  // namespace opdiff::testing
