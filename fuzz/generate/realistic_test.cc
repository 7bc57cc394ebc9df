#include "fuzz/generate/realistic.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Realistic, HoldsForWhatExportersWriteAtAnySize) {
  for (const char* line :
       {"lstm t=2 hidden=1 direction=bidirectional", "rnn activations=Relu",
        "gru linear_before_reset=1 h0=1 dynamic=1 calls=2", "resize shape=2 scales=2 mode=linear",
        "slice shape=3 starts=-1 ends=-9 steps=-1", "transpose shape=2,2 type=int64 values=wide",
        "tfl.lstm t=2 cell_clip=10 type=int8", "maxpool shape=1,1,3 kernel_shape=2 ceil_mode=1"})
    EXPECT_TRUE(is_realistic(parse_line(line))) << line;
}

TEST(Realistic, FailsForWhatOnlyTheSpecificationAllows) {
  for (const char* line :
       {"rnn activations=ThresholdedRelu", "lstm layout=1", "gru clip=0.5", "gru t=0",
        "lstm t=2 lens=0", "transpose shape=0,2", "lstm type=float64", "lstm opset=7",
        "transpose shape=2 values=special", "upsample shape=2 scales=2", "tfl.lstm diagonal=1",
        "resize shape=2 scales=2 coordinates=tf_crop_and_resize roi=0,1",
        "resize shape=2 scales=2 type=int32", "transpose shape=1,1,1 then lstm peepholes=1"})
    EXPECT_FALSE(is_realistic(parse_line(line))) << line;
}

TEST(Realistic, ACampaignDrawsTypicalExportsOfManyFamilies) {
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    std::set<std::string> families;
    for (uint64_t i = 0; i < 300; ++i) {
      const Spec spec = campaign_case(0, i, {"all"}, {.format = format, .is_realistic = true});
      ASSERT_TRUE(is_realistic(spec)) << to_line(spec);
      ASSERT_FALSE(spec.common.has("params")) << to_line(spec);
      ASSERT_LE(spec.stages[0].ints("shape").size(), 4) << to_line(spec);
      families.insert(spec.family());
    }
    for (const char* family : {"lstm", "gru", "resize", "slice", "softmax", "matmul", "pool"})
      EXPECT_TRUE(families.contains(family)) << family;
  }
  const Scope realistic{.is_realistic = true};
  EXPECT_EQ(campaign_case(0, 0, {"and"}, realistic).type(), ElementType::kBool);
  EXPECT_THAT(error_of([&] { return campaign_case(0, 0, {"cumprod"}, realistic); }),
              HasSubstr("no realistic ONNX case"));
}

TEST(Realistic, MostRecurrentLayersHaveTheFormThatConvertersKnow) {
  int exported = 0;
  for (uint64_t i = 0; i < 100; ++i) {
    const std::vector<Stage> stages = campaign_case(0, i, {"gru"}, {.is_realistic = true}).stages;
    if (stages[0].has("bias") && stages[0].has("h0") && stages.back().op == "merge") ++exported;
  }
  EXPECT_GT(exported, 50);
}

}  // namespace
}  // namespace opdiff::testing
