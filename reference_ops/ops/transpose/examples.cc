#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(transpose) {
  const Tensor x = data({2, 1, 3});
  return {{"Transpose", {x}}, {"tfl.TRANSPOSE", {x, int32s({-1, 0, 1})}}};
}

}  // namespace
}  // namespace opdiff::testing
