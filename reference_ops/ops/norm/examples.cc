#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(norm) {
  const Tensor x = data({2, 4, 6});
  const Single batch{"BatchNormalization",
                     {x, data({4}), data({4}), data({4}), data.positive({4})}};
  Single training = batch.with("training_mode", 1);
  training.outputs = 3;
  return {batch,
          training,
          {"LayerNormalization", {x, data({6}), data({4, 1})}, {{"axis", 1}}, 22, 3},
          {"RMSNormalization", {x, data({6})}, {}, 23},
          {"InstanceNormalization", {data({2, 2, 16}), data({2}), data({2})}},
          {"GroupNormalization", {x, data({2}), data({2})}, {{"num_groups", 2}}, 18},
          {"GroupNormalization", {x, data({4}), data({4})}, {{"num_groups", 2}}},
          {"MeanVarianceNormalization", {x}, {{"axes", Ints{0, 2}}}},
          {"LpNormalization", {x}},
          {"LpNormalization", {x}, {{"p", 1}, {"axis", 1}}},
          {"LRN", {x}, {{"size", 2}, {"alpha", 0.5F}}}};
}

OPDIFF_EXAMPLES(tflite_norm) { return {{"tfl.L2_NORMALIZATION", {data({2, 5})}}}; }

}  // namespace
}  // namespace opdiff::testing
