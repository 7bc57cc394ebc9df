#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(reduce) {
  const Tensor x = data({2, 1, 3});
  return {{"ReduceSum", {x, int64s({2})}},
          {"ReduceMean", {x}, {{"keepdims", 0}}},
          {"ReduceMax", {x, int64s({0})}}};
}

}  // namespace
}  // namespace opdiff::testing
