#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(gather) {
  const Tensor x = data({2, 1, 3});
  return {{"Gather", {x, int64s({2, -3}).reshaped({1, 2})}, {{"axis", 2}}},
          {"tfl.GATHER", {x, int32s({1, 1, 0})}}};
}

}  // namespace
}  // namespace opdiff::testing
