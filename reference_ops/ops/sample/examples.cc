#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(sample) {
  const Tensor image = data({2, 2, 4, 5});
  std::vector<Single> all{
      {"GridSample", {data({1, 1, 3, 2, 3}), data({1, 2, 1, 2, 3})}, {{"align_corners", 1}}},
      {"AffineGrid", {data({2, 2, 3}), int64s({2, 1, 3, 4})}},
      {"AffineGrid", {data({1, 3, 4}), int64s({1, 1, 2, 3, 2})}, {{"align_corners", 1}}},
      {"MaxRoiPool",
       {image, floats({2, 5}, {1, 0, 0, 4, 3, 0, 1.25, 0.75, 9, 2})},
       {{"pooled_shape", Ints{2, 2}}}}};
  for (const char* padding : {"zeros", "border", "reflection"}) {
    for (const char* mode : {"linear", "nearest"}) {
      all.push_back(
          {"GridSample", {image, data({2, 2, 3, 2})}, {{"mode", mode}, {"padding_mode", padding}}});
    }
  }
  all.push_back({"GridSample", {data({1, 2, 5}), data({1, 6, 1})}, {{"mode", "cubic"}}});
  for (const char* mode : {"avg", "max"}) {
    all.push_back({"RoiAlign",
                   {image, floats({2, 4}, {0.25, 0.5, 4.5, 3.75, -2, 1, 2, 3}), int64s({1, 0})},
                   {{"mode", mode}, {"output_height", 2}, {"output_width", 3}}});
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
