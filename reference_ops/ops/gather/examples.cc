#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(gather) {
  const Tensor x = data({2, 1, 3});
  return {{"Gather", {x, int64s({2, -3}).reshaped({1, 2})}, {{"axis", 2}}},
          {"GatherElements", {x, int64s({2, -3, 1, 1}).reshaped({2, 1, 2})}, {{"axis", 2}}},
          {"GatherND", {x, int64s({0, 2, -1, 1}).reshaped({2, 2})}, {{"batch_dims", 1}}},
          {"tfl.GATHER", {x, int32s({1, 1, 0})}}};
}

OPDIFF_EXAMPLES(tflite_gather) {
  return {{"tfl.GATHER_ND", {data({2, 3, 2}), int32s({1, 2, 0, 0}).reshaped({2, 2})}}};
}

}  // namespace
}  // namespace opdiff::testing
