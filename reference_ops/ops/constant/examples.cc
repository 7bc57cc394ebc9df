#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(constant) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  return {{"Constant", {}, {{"value", x}}},
          {"ConstantOfShape", {int64s({2, 3})}},
          {"Shape", {x}, {{"start", 1}}},
          {"Size", {x}},
          {"EyeLike", {data({2, 3})}, {{"k", 1}}},
          {"Range", {data({}), floats({}, {9}), data.positive({})}},
          {"Range", {int32s({7}), int32s({-2}), int32s({-3})}},
          giving(kInt32, {"tfl.SHAPE", {x}})};
}

}  // namespace
}  // namespace opdiff::testing
