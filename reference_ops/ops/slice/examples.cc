#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(slice) {
  const Tensor x = data({2, 1, 3});
  return {
      {"Slice", {x, int64s({-1}), int64s({0}), int64s({2}), int64s({-1})}},
      {"tfl.SLICE", {x, int32s({1, 0, 1}), int32s({1, 1, -1})}},
      {"tfl.STRIDED_SLICE", {x, int32s({1}), int32s({2}), int32s({1})}, {{"shrink_axis_mask", 1}}}};
}

}  // namespace
}  // namespace opdiff::testing
