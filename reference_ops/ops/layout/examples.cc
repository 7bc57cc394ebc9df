#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(layout) {
  const Tensor x = data({2, 1, 3});
  return {{"Identity", {x}},
          {"Squeeze", {x}},
          {"Unsqueeze", {x, int64s({-1, 0})}},
          {"Reshape", {x, int64s({0, -1})}},
          {"Flatten", {x}},
          {"Concat", {x, data({2, 4, 3})}, {{"axis", 1}}},
          {"Split", {x}, {{"axis", -1}, {"num_outputs", 2}}, 22, 2},
          {"Expand", {x, int64s({5, 1})}},
          {"Tile", {x, int64s({1, 2, 3})}},
          {"ReverseSequence", {data({3, 2, 2}), int64s({2, 3})}},
          {"Tile", {x, floats({}, {2}), floats({}, {-1})}, {}, 1},
          {"DepthToSpace", {data({1, 8, 2, 1})}, {{"blocksize", 2}, {"mode", "CRD"}}},
          {"SpaceToDepth", {data({1, 2, 4, 2})}, {{"blocksize", 2}}},
          {"Trilu", {data({2, 3, 4}), int64s({1})}},
          {"tfl.RESHAPE", {x, int32s({3, -1})}},
          {"tfl.SQUEEZE", {x}},
          {"tfl.EXPAND_DIMS", {x, int32s({1})}},
          {"tfl.CONCATENATION", {x, data({1, 1, 3})}},
          {"tfl.PACK", {x, data({2, 1, 3})}, {{"axis", 1}}},
          {"tfl.SPLIT", {int32s({0}), x}, {}, 22, 2},
          {"tfl.SPLIT_V", {x, int32s({1, -1}), int32s({2})}, {}, 22, 2},
          {"tfl.UNPACK", {x}, {}, 22, 2},
          {"tfl.REVERSE_V2", {x, int32s({2})}},
          {"tfl.FILL", {int32s({2, 3}), data({})}}};
}

OPDIFF_EXAMPLES(tflite_blocks) {
  const Tensor image = data({1, 2, 4, 4});
  return {{"tfl.DEPTH_TO_SPACE", {image}, {{"block_size", 2}}},
          {"tfl.SPACE_TO_DEPTH", {image}, {{"block_size", 2}}},
          {"tfl.TILE", {data({2, 3}), int32s({2, 3})}},
          {"tfl.BROADCAST_TO", {data({2, 1}), int32s({3, 2, 2})}}};
}

}  // namespace
}  // namespace opdiff::testing
