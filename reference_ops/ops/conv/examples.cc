#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(conv) {
  using enum ElementType;
  const Tensor x = data({2, 4, 5, 4});
  const Tensor bytes = data({1, 2, 4, 5}, kInt8);
  const Tensor filters = data({3, 2, 2, 3}, kInt8);
  const Tensor zero = integers(kInt8, {-3}).reshaped({});
  const Tensor zeros = integers(kInt8, {1, 0, -2});
  const Attributes uneven{{"strides", Ints{2, 1}}, {"pads", Ints{1, 0, 2, 1}}, {"group", 2}};
  const Attributes strided{{"stride_h", 2}, {"stride_w", 1}};
  return {
      {"Conv", {x, data({6, 2, 3, 2}), data({6})}, uneven},
      {"Conv", {x, data({4, 1, 3, 3})}, {{"group", 4}, {"auto_pad", "SAME_UPPER"}}},
      {"Conv", {data({1, 2, 9}), data({3, 2, 3})}, {{"dilations", Ints{2}}}},
      {"ConvTranspose", {x, data({4, 3, 3, 2}), data({6})}, uneven},
      {"DeformConv",
       {data({1, 2, 3, 4}), data({2, 1, 2, 2}), data({1, 16, 2, 3}), data({2}), data({1, 8, 2, 3})},
       {{"group", 2}, {"offset_group", 2}}},
      {"ConvInteger", {bytes, filters, zero, zeros}, {{"pads", Ints{1, 1, 0, 1}}}},
      {"QLinearConv",
       {bytes, floats({}, {0.02}), zero, filters, floats({0.01, 0.02, 0.005}), zeros,
        floats({}, {0.03}), zero, int32s({100, -2000, 0})}},
      {"tfl.CONV_2D", {x, data({6, 2, 3, 2}), data({6})}, strided},
      giving(kInt8,
             {"tfl.CONV_2D", {bytes, data({3, 2, 1, 5}, kInt8), int32s({9, -90, 900})}, strided}),
      Single{"tfl.DEPTHWISE_CONV_2D", {x, data({1, 2, 2, 8}), data({8})}, strided}
          .with("dilation_w_factor", 2)
          .with("padding", 1),
      giving(kInt8, {"tfl.DEPTHWISE_CONV_2D", {bytes, data({1, 2, 3, 5}, kInt8)}, strided}),
      {"tfl.TRANSPOSE_CONV", {int32s({2, 7, 5, 3}), data({3, 3, 2, 4}), x, data({3})}, strided},
      giving(kInt8, {"tfl.TRANSPOSE_CONV",
                     {int32s({1, 4, 4, 2}), data({2, 1, 2, 5}, kInt8), bytes},
                     strided})};
}

}  // namespace
}  // namespace opdiff::testing
