#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

Single on_image(const std::string& op_type, std::vector<std::optional<Tensor>> inputs) {
  return {op_type, std::move(inputs), {{"stride_h", 1}, {"stride_w", 1}}};
}

Tensor row_of_pixels(const Reals& values, ElementType type = ElementType::kFloat32) {
  return Tensor::from_reals(type, {1, 1, std::ssize(values), 1}, values);
}

TEST(TfliteConv, SamePaddingPutsItsOddElementLastAndIsNeverNegative) {
  const Single conv =
      on_image("tfl.CONV_2D", {row_of_pixels({1, 2, 3, 4, 5}), row_of_pixels({1, 10})});
  EXPECT_THAT(conv.run().reals(), ElementsAre(21, 32, 43, 54, 5));
  EXPECT_THAT(conv.with("stride_w", 10).run().reals(), ElementsAre(21));
  EXPECT_THAT(conv.with("dilation_w_factor", 2).run().reals(), ElementsAre(20, 31, 42, 53, 4));
}

TEST(TfliteConv, ATransposedResultMayGoOnPastItsLastWindow) {
  const Single conv = on_image("tfl.TRANSPOSE_CONV", {int32s({1, 1, 7, 1}), row_of_pixels({1, 10}),
                                                      row_of_pixels({1, 2}), floats({0.5})});
  EXPECT_THAT(conv.with("stride_w", 3).with("padding", 1).run().reals(),
              ElementsAre(1.5, 10.5, 0.5, 2.5, 20.5, 0.5, 0.5));
}

// Every scale is 1/64, so the sums -32 and 32 are ties at half a step.
TEST(TfliteConv, OptimisedDepthwiseRoundsTiesUpInWholeBlocksOfChannels) {
  using enum ElementType;
  const Graph graph = giving(kInt8, on_image("tfl.DEPTHWISE_CONV_2D",
                                             {row_of_pixels({-32}, kInt8),
                                              Tensor::from_ints(kInt8, {1, 1, 1, 9}, Ints(9, 1)),
                                              int32s(Ints(9, 0))}))
                          .with("depth_multiplier", 9)
                          .graph();
  const auto under = [&](Profile profile) {
    return evaluate(graph, {}, {.profile = profile})[0].ints();
  };
  EXPECT_EQ(under(Profile::kLitert), Ints(9, -1));
  EXPECT_THAT(under(Profile::kLitertOptimized), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, -1));
  EXPECT_EQ(under(Profile::kXnnpack), Ints(9, 0));
}

TEST(TflitePool, AnIntegerAverageLeavesOutThePaddingAndRoundsTiesAway) {
  const ElementType type = ElementType::kInt8;
  const Single pool =
      giving(type, on_image("tfl.AVERAGE_POOL_2D", {row_of_pixels({-2, -1, 2, 7}, type)}))
          .with("filter_height", 1)
          .with("filter_width", 2);
  EXPECT_THAT(pool.run().ints(), ElementsAre(-2, 1, 5, 7));
}

TEST(TfliteConv, ErrorsNameTheCause) {
  const Tensor x(ElementType::kFloat32, {1, 3, 3, 4});
  const auto filters = [](const Shape& shape) { return Tensor(ElementType::kFloat32, shape); };
  const Single conv = on_image("tfl.CONV_2D", {x, filters({2, 4, 1, 4})});
  EXPECT_THAT(error_in(conv.with("padding", 1)), HasSubstr("spans 4 elements"));
  EXPECT_THAT(error_in(conv.with("padding", 2)), HasSubstr("0 (SAME) or 1 (VALID)"));
  EXPECT_THAT(error_in(conv.with("stride_h", 0)), HasSubstr("stride_h must lie in"));
  EXPECT_THAT(error_in(conv.with("dilation_w_factor", INT64_MAX)), HasSubstr("must lie in"));
  EXPECT_THAT(error_in(conv.with_input(1, filters({2, 1, 1, 3}))), HasSubstr("equal groups"));
  EXPECT_THAT(error_in(conv.with_input(1, filters({3, 1, 1, 2}))), HasSubstr("equal groups"));
  EXPECT_THAT(error_in(conv.with_input(2, filters({3}))), HasSubstr("bias must have shape [2]"));
  EXPECT_THAT(error_in(conv.with_input(0, filters({3, 4}))), HasSubstr("must have rank 4"));
  EXPECT_THAT(error_in(on_image("tfl.DEPTHWISE_CONV_2D", {x, filters({1, 1, 1, 6})})),
              HasSubstr("a multiple of 4"));
  EXPECT_THAT(
      error_in(on_image("tfl.TRANSPOSE_CONV", {int32s({1, 4, 3, 2}), filters({2, 1, 1, 4}), x})),
      HasSubstr("needs an input of 4 by 3"));
  EXPECT_THAT(error_in(on_image("tfl.MAX_POOL_2D", {x})), HasSubstr("each side of the filter"));
}

}  // namespace
}  // namespace opdiff::testing
