#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(pad) {
  const Tensor x = data({2, 3, 4});
  const Single pad{"Pad", {x, int64s({1, 0, -1, 0, 4, 2})}};
  return {pad,
          pad.with_input(2, data({})),
          pad.with("mode", "reflect"),
          pad.with("mode", "edge"),
          pad.with("mode", "wrap"),
          {"Pad", {x}, {{"pads", Ints{0, 1, 0, 0, 0, 1}}, {"value", 1.5F}}, 2},
          {"CenterCropPad", {x, int64s({6, 1})}, {{"axes", Ints{1, -1}}}}};
}

}  // namespace
}  // namespace opdiff::testing
