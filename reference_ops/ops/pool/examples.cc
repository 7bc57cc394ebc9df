#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(max_pool) {
  return {{"MaxPool", {data({2, 1, 3})}, {{"kernel_shape", Ints{2}}, {"pads", Ints{1, 0}}}}};
}

}  // namespace
}  // namespace opdiff::testing
