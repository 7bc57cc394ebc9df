#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(max_pool) {
  return {{"MaxPool", {data({2, 1, 3})}, {{"kernel_shape", Ints{2}}, {"pads", Ints{1, 0}}}}};
}

OPDIFF_EXAMPLES(pooling) {
  const Attributes windows{{"kernel_shape", Ints{3, 2}},
                           {"strides", Ints{2, 2}},
                           {"pads", Ints{1, 0, 1, 0}},
                           {"ceil_mode", 1}};
  const Single average{"AveragePool", {data({2, 2, 4, 5})}, windows};
  const Single lp{"LpPool", {data({1, 2, 4, 5})}, windows};
  return {average,
          average.with("count_include_pad", 1).with("dilations", Ints{1, 2}),
          lp,
          lp.with("p", 3),
          {"MaxPool", {data({2, 2, 4, 5})}, windows},
          {"MaxUnpool",
           {data({1, 1, 2}), int64s({1, 2}).reshaped({1, 1, 2})},
           {{"kernel_shape", Ints{2}}}},
          {"GlobalAveragePool", {data({2, 2, 3, 3})}},
          {"GlobalMaxPool", {data({2, 2, 3, 3})}},
          {"GlobalLpPool", {data({2, 2, 5})}, {{"p", 1}}}};
}

OPDIFF_EXAMPLES(tflite_pooling) {
  using enum ElementType;
  const Attributes window{
      {"filter_height", 3}, {"filter_width", 2}, {"stride_h", 2}, {"stride_w", 1}};
  std::vector<Single> all{{"tfl.L2_POOL_2D", {data({2, 4, 3, 2})}, window}};
  for (const ElementType type : {kFloat32, kInt8}) {
    for (const char* name : {"tfl.AVERAGE_POOL_2D", "tfl.MAX_POOL_2D"})
      all.push_back(giving(type, {name, {data({2, 4, 3, 2}, type)}, window}));
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
