#include "fuzz/translate/translate.h"

#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

std::string translated(const std::string& line) {
  const Spec spec = parse_line(line);
  const std::optional<Spec> other =
      in_format(spec, spec.format() == Format::kOnnx ? Format::kTflite : Format::kOnnx);
  return other ? to_line(*other) : "none";
}

TEST(Translate, GivesTheOtherFormatsOwnOperators) {
  EXPECT_EQ(translated("slice shape=4,5 starts=-2 ends=9 axes=1"),
            "tfl.slice shape=4,5 begin=0,3 size=4,2");
  EXPECT_EQ(translated("lstm t=2 input_forget=1 direction=reverse"),
            "tfl.lstm t=2 time_major=1 backwards=1 cifg=1");
  EXPECT_EQ(translated("tfl.resize_bilinear shape=1,2,2,1 size=3,3 align_corners=1"),
            "resize shape=1,2,2,1 sizes=1,3,3,1 mode=linear "
            "coordinate_transformation_mode=align_corners");
}

TEST(Translate, RefusesWhatOnlyOneFormatHas) {
  for (const char* line :
       {"lstm t=2 clip=1", "lstm t=2 calls=2", "rnn t=2", "tfl.lstm t=2 type=int8",
        "tfl.lstm t=2 layer_norm=1", "resize shape=1,1,3,3 scales=1,1,1.5,1.5 mode=linear",
        "slice shape=3 starts=-9 ends=-9 steps=-1"}) {
    EXPECT_EQ(translated(line), "none") << line;
  }
}

// Sorted, as the formats lay a recurrent output out differently.
Reals sorted_result(const Spec& spec) {
  Reals values = build(spec).expected[0][0].reals();
  std::ranges::sort(values);
  return values;
}

TEST(Translate, KeepsTheResult) {
  for (const auto& [from, to] :
       {std::pair{Format::kOnnx, Format::kTflite}, {Format::kTflite, Format::kOnnx}}) {
    std::map<std::string, int> compared;
    for (uint64_t i = 0; i < 2500; ++i) {
      const Spec spec =
          campaign_case(2, i, {"lstm", "gru", "resize"}, {from, {ElementType::kFloat32}});
      const Stage& first = spec.stages[0];
      const bool is_calm =
          first.integer("t") <= 8 && !first.has("gain") && !spec.common.has("values");
      const bool has_one_result = !first.has("operator") || first.has("merge_outputs");
      const std::optional<Spec> other =
          is_calm && has_one_result ? in_format(spec, to) : std::nullopt;
      if (!other) continue;
      ASSERT_THAT(sorted_result(*other), near(sorted_result(spec), 1e-4)) << to_line(spec);
      ++compared[spec.family()];
    }
    for (const char* family : {"lstm", "gru", "resize"}) EXPECT_GT(compared[family], 20) << family;
  }
}

}  // namespace
}  // namespace opdiff::testing
