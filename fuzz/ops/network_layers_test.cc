#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(LayerStages, RefuseWhatTheSpecificationLeavesInDoubt) {
  const std::map<std::string, std::string> refusals{
      {"conv shape=1,1,9 kernel_shape=1 strides=3 auto_pad=SAME_UPPER", "negative padding"},
      {"conv shape=1,1,9 kernel_shape=3 pads=0,0 auto_pad=VALID", "auto_pad takes no pads"},
      {"convtranspose shape=1,1,3 kernel_shape=1 strides=2 auto_pad=SAME_UPPER",
       "negative padding"},
      {"convtranspose shape=1,1,3 kernel_shape=3 auto_pad=SAME_LOWER opset=10", "needs opset 11"},
      {"convtranspose shape=1,1,3 kernel_shape=3 dilations=2 output_padding=1",
       "below the strides"},
      {"averagepool shape=1,1,2 kernel_shape=1 pads=1,0", "only padding"},
      {"averagepool shape=1,1,2 kernel_shape=2 strides=3 pads=1,1 ceil_mode=1", "needs opset 22"},
      {"groupnormalization shape=1,4,3 num_groups=2 opset=18", "needs opset 21"},
      {"pad shape=2 pads=-3,4", "remove more than"},
      {"maxunpool shape=1,1,4 kernel_shape=3 strides=2", "must not overlap"},
      {"qlinearconv shape=1,1,4 kernel_shape=1 y_zero_point=200 type=int8", "must fit int8"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT(error_of([&] { return build(parse_line(refusal.first)); }),
                HasSubstr(refusal.second))
        << refusal.first;
  }
}

// An NPU's campaign quantises whatever is drawn.
TEST(LayerStages, MostCasesHaveAQuantizedForm) {
  const Scope scope{Format::kOnnx, {ElementType::kFloat32}};
  int64_t quantized = 0;
  for (uint64_t i = 0; i < 300; ++i) {
    Spec spec = campaign_case(2, 2000 + i,
                              {"conv", "conv_transpose", "pool", "norm", "pad", "fusion"}, scope);
    spec.common.set("qdq", "int8");
    quantized += build_if_valid(spec) ? 1 : 0;
  }
  EXPECT_GT(quantized, 200);
}

TEST(LayerStages, CountFiltersForEachGroup) {
  const auto shape_of = [](const std::string& line) {
    return build(parse_line(line)).shapes.back();
  };
  EXPECT_EQ(shape_of("conv shape=1,6,5 kernel_shape=2 group=3 filters=4"), (Shape{1, 12, 4}));
  EXPECT_EQ(shape_of("convtranspose shape=1,6,5 kernel_shape=2 group=3 filters=4"),
            (Shape{1, 12, 6}));
}

TEST(LayerStages, AQuantizedConvolutionFillsItsRangeAndSeldomSaturates) {
  const Ints y = build(parse_line("qlinearconv shape=1,16,6,6 kernel_shape=3,3 filters=8 bias=1 "
                                  "type=int8 values=large"))
                     .expected[0][0]
                     .ints();
  EXPECT_GT(std::ranges::max(y) - std::ranges::min(y), 128);
  EXPECT_LT(std::ranges::count(y, 127) + std::ranges::count(y, -128), std::ssize(y) / 10);
}

}  // namespace
}  // namespace opdiff::testing
