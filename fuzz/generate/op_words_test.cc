#include "fuzz/generate/op_words.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

std::set<std::string> stages_drawn(std::string_view typed, Format format, uint64_t cases = 40) {
  std::set<std::string> stages;
  for (uint64_t i = 0; i < cases; ++i)
    stages.insert(campaign_case(0, i, {parse_op_word(typed)}, {format}).stages[0].op);
  return stages;
}

TEST(OpWords, AnOperatorsNameDrawsItAlone) {
  EXPECT_THAT(stages_drawn("CONV_2D", Format::kTflite), ElementsAre("tfl.conv_2d"));
  EXPECT_THAT(stages_drawn("add", Format::kTflite), ElementsAre("tfl.add"));
  EXPECT_THAT(stages_drawn("Upsample", Format::kOnnx), ElementsAre("upsample"));
  EXPECT_THAT(stages_drawn("Softmax", Format::kTflite), ElementsAre("tfl.softmax"));
  EXPECT_THAT(stages_drawn("erf", Format::kOnnx), ElementsAre("erf"));
}

TEST(OpWords, AGroupDrawsItsMembersInEitherFormat) {
  EXPECT_THAT(stages_drawn("activation", Format::kOnnx, 200), IsSupersetOf({"erf", "elu"}));
  EXPECT_THAT(stages_drawn("activation", Format::kTflite, 200),
              IsSupersetOf({"tfl.tanh", "tfl.elu"}));
  EXPECT_THAT(families_counted_for("all", Format::kOnnx), IsSupersetOf({"lstm", "erf", "pool"}));
}

TEST(OpWords, AWrongWordGetsAShortError) {
  const std::string error = error_of([] { return parse_op_word("convolve"); });
  EXPECT_THAT(error, HasSubstr("but got 'convolve'"));
  EXPECT_LT(error.size(), 330);
  EXPECT_THAT(error_of([] { return parse_op_word("Loop"); }), HasSubstr("has no cases of it"));
}

}  // namespace
}  // namespace opdiff::testing
