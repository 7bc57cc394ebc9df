#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/ops/resize/readings.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

Single scaled(const Tensor& x, double scale, const std::string& mode) {
  return {"Resize", {x, std::nullopt, floats({scale})}, {{"mode", mode}}};
}
Single sized(const Tensor& x, const Ints& sizes, const std::string& mode) {
  return {"Resize", {x, std::nullopt, std::nullopt, Tensor::list(sizes)}, {{"mode", mode}}};
}
Tensor ramp() { return floats({1, 2, 3, 4}); }
Tensor counting(int64_t length) { return Tensor::list(iota(length)); }
constexpr const char* kCoordinates = "coordinate_transformation_mode";

TEST(Resize, Cubic) {
  EXPECT_THAT(sized(ramp(), {8}, "cubic").run().reals(),
              near({.89453, 1.19141, 1.66797, 2.29688, 2.70312, 3.33203, 3.80859, 4.10547}));
}

TEST(Resize, AntialiasWidensTheFilter) {
  const Single half = sized(ramp(), {2}, "linear").with("antialias", 1);
  EXPECT_THAT(half.run().reals(), ElementsAre(1.625, 3.375));
  EXPECT_THAT(half.with("exclude_outside", 1).run().reals(), near({12. / 7, 23. / 7}));
}

TEST(Resize, CoordinatesUseTheGivenScale) {
  EXPECT_THAT(scaled(ramp(), .6, "linear").run().reals(), near({4. / 3, 3}));
  EXPECT_THAT(scaled(floats({0, 1, 2, 3}), 1.2, "linear").run().reals(),
              near({0, .75, 1.58333, 2.41667}));
}

TEST(Resize, AlignCornersEndsOnTheCorner) {
  const Single corners = scaled(ramp(), .6, "linear").with(kCoordinates, "align_corners");
  EXPECT_THAT(corners.run().reals(), ElementsAre(1, 4));
  EXPECT_THAT(corners.run(0, Readings().with(kFractionalAlignCorners)).reals(), near({1, 3.14286}));
}

TEST(Resize, LengthsAndBoundariesAreExact) {
  EXPECT_EQ(scaled(counting(10), .7, "nearest").run().size(), 6);  // float32's 0.7 is a little less
  EXPECT_THAT(sized(counting(14), {2}, "nearest")
                  .with(kCoordinates, "asymmetric")
                  .with("nearest_mode", "floor")
                  .run()
                  .ints(),
              ElementsAre(0, 7));
  EXPECT_EQ(sized(counting(14), {19}, "nearest").run().int_at(9), 6);  // the tie 6.5
}

TEST(Resize, IntegersRoundHalfToEvenAndSaturate) {
  EXPECT_THAT(scaled(Tensor::list({0, 2, 8}, ElementType::kUint8), 2, "linear").run().ints(),
              ElementsAre(0, 0, 2, 4, 6, 8));
  const Ints overshoot =
      scaled(Tensor::list({0, 0, 255, 255}, ElementType::kUint8), 2, "cubic").run().ints();
  EXPECT_EQ(overshoot[2], 0);
  EXPECT_EQ(overshoot[5], 255);
  EXPECT_THAT(sized(Tensor::list({INT64_MAX - 4, INT64_MAX}), {1}, "linear").run().ints(),
              ElementsAre(INT64_MAX - 2));
}

TEST(Resize, CropExtrapolatesOutsideTheInput) {
  const Single crop = sized(ramp(), {3}, "linear")
                          .with_input(1, floats({.5, 1.5}))
                          .with(kCoordinates, "tf_crop_and_resize");
  EXPECT_THAT(crop.with("extrapolation_value", 9.0F).run().reals(), ElementsAre(2.5, 4, 9));
}

TEST(Resize, AspectPolicyWithNegativeAxes) {
  const Single fit =
      sized(Tensor(ElementType::kFloat32, {1, 2, 3}), {4, 9}, "nearest").with("axes", Ints{-2, -1});
  EXPECT_EQ(fit.with("keep_aspect_ratio_policy", "not_larger").run().shape(), (Shape{1, 4, 6}));
  EXPECT_EQ(fit.with("keep_aspect_ratio_policy", "not_smaller").run().shape(), (Shape{1, 6, 9}));
}

TEST(Resize, TapsOfWeightZeroAreSkipped) {
  EXPECT_THAT(
      sized(floats({1, INFINITY}), {3}, "linear").with(kCoordinates, "align_corners").run().reals(),
      ElementsAre(1, INFINITY, INFINITY));
}

TEST(Resize, OldOpsets) {
  EXPECT_THAT((Single{"Resize", {counting(5), floats({.6})}, {}, 10}).run().ints(),
              ElementsAre(0, 2, 4));
  EXPECT_THAT((Single{"Upsample", {floats({0, 2})}, {{"scales", Floats{2}}, {"mode", "linear"}}, 7})
                  .run()
                  .reals(),
              ElementsAre(0, 1, 2, 2));
}

TEST(Resize, Errors) {
  EXPECT_THAT(error_in(scaled(ramp(), 2, "linear").with_input(3, Tensor::list({8}))),
              HasSubstr("sizes"));
  EXPECT_THAT(error_in(scaled(ramp(), -1, "linear")), HasSubstr("-1"));
  EXPECT_THAT(error_in(scaled(ramp(), 1e30, "linear")), HasSubstr("past the limit"));
}

TEST(ResizeBound, CoversFloat32CoordinatesOnALongAxis) {
  Reals zigzag(1000);
  for (size_t i = 0; i < zigzag.size(); ++i) zigzag[i] = static_cast<double>(i % 2);
  const Bound bound = bound_graph(sized(floats(zigzag), {1237}, "linear").graph(), {}, {})[0];
  for (int j = 1; j < 1236; ++j) {
    const float x = (static_cast<float>(j) + .5F) / (1237.F / 1000) - .5F;
    const float fraction = x - std::floor(x);
    ASSERT_TRUE(encloses(bound.range(j), static_cast<int>(x) % 2 == 0 ? fraction : 1 - fraction))
        << j;
  }
  EXPECT_LT(bound.range(1).radius(), 1e-5);
}

TEST(ResizeBound, AnExtrapolatedValueMayBeRoundedByTheNextAxis) {
  const Single crop = sized(floats({2, 2}, {1, 2, 3, 4}), {2, 4}, "cubic")
                          .with_input(1, floats({0, 0, 1.7, 1}))
                          .with(kCoordinates, "tf_crop_and_resize");
  const Interval filled =
      bound_graph(crop.with("extrapolation_value", 7.0F).graph(), {}, {})[0].range(5);
  EXPECT_TRUE(filled.contains(6.999998));
  EXPECT_FALSE(filled.contains(6.999));
}

// 0.5 + 5 * (-0.3f - 0.5) / 8 is just below 0, and float32 rounds it to 0.
TEST(ResizeBound, AnInexactCropBoundaryMayFallOnEitherSide) {
  const Single crop = sized(floats({7, 8}), {9}, "nearest")
                          .with_input(1, floats({.5, -.3}))
                          .with(kCoordinates, "tf_crop_and_resize");
  EXPECT_EQ(crop.run().real_at(5), 0);
  const Bound bound = bound_graph(crop.graph(), {}, {}, Readings().with(kInexactBoundary))[0];
  EXPECT_TRUE(encloses(bound.range(5), 7));
  EXPECT_FALSE(bound.range(6).contains(7));
}

}  // namespace
}  // namespace opdiff::testing
