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

OPDIFF_EXAMPLES(tflite_pad) {
  const Tensor x = data({2, 3});
  const Tensor paddings = int32s({1, 0, 2, 1}).reshaped({2, 2});
  const Single mirror{"tfl.MIRROR_PAD", {x, paddings}};
  return {{"tfl.PAD", {x, paddings}},
          {"tfl.PADV2", {x, paddings, data({})}},
          mirror,
          mirror.with("mode", "SYMMETRIC"),
          {"tfl.SPACE_TO_BATCH_ND", {data({1, 3, 3, 2}), int32s({2, 3}), paddings}},
          {"tfl.BATCH_TO_SPACE_ND", {data({6, 2, 2, 2}), int32s({2, 3}), paddings}}};
}

}  // namespace
}  // namespace opdiff::testing
