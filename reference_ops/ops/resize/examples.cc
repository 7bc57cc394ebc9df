#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(resize) {
  const Tensor x = data({2, 1, 3});
  const Tensor image = data({1, 2, 3, 2});
  return {{"Resize", {x, std::nullopt, floats({1, 2, 1.5})}, {{"mode", "cubic"}}},
          {"Resize", {x, std::nullopt, std::nullopt, int64s({2, 2, 7})}},
          {"Upsample", {x, floats({1, 2, 2})}, {{"mode", "linear"}}, 9},
          {"tfl.RESIZE_BILINEAR", {image, int32s({3, 5})}, {{"half_pixel_centers", 1}}},
          {"tfl.RESIZE_NEAREST_NEIGHBOR", {image, int32s({3, 5})}}};
}

}  // namespace
}  // namespace opdiff::testing
