#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(selection) {
  return {{"NonZero", {floats({2, 3}, {0, 1, -0.0, 2, 3, 0})}},
          {"Compress", {data({2, 3}), integers(ElementType::kBool, {0, 1, 1})}, {{"axis", -1}}},
          {"Unique", {floats({3, 2}, {2, 1, 0, 5, 2, 1})}, {{"axis", 0}}, 22, 4},
          {"NonMaxSuppression",
           {data({2, 9, 4}), data({2, 2, 9}), int64s({4}), floats({0.2}), floats({-0.5})}},
          {"NonMaxSuppression",
           {data.positive({1, 9, 4}), data({1, 1, 9}), int64s({9}), floats({0.3})},
           {{"center_point_box", 1}}}};
}

}  // namespace
}  // namespace opdiff::testing
