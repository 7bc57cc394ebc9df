#include "harness/diagnose/trigger.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

Trigger trigger_from(const std::string& shrunk, const Strings& passing) {
  std::vector<Traits> traits;
  for (const std::string& line : passing) traits.push_back(traits_of_line(line));
  return {parse_line(shrunk), traits_of_line(shrunk), traits};
}

Trigger clip_trigger() { return trigger_from("gru clip=1", {"gru"}); }
Trigger wide_clip_trigger(int hidden = 5) {
  return trigger_from(fmt::format("gru clip=1 hidden={}", hidden),
                      {fmt::format("gru hidden={}", hidden), "gru clip=1 hidden=4"});
}

TEST(Trigger, ItMatchesCasesWithItsOperatorAndAllItsConditions) {
  const Trigger trigger = wide_clip_trigger();
  EXPECT_EQ(trigger.text(), "when clip is given and hidden > 4");
  EXPECT_TRUE(trigger.matches(traits_of_line("gru clip=3 hidden=9 bias=1")));
  for (const char* line : {"gru clip=3 hidden=4", "gru hidden=9", "rnn clip=3 hidden=9"})
    EXPECT_FALSE(trigger.matches(traits_of_line(line))) << line;
}

TEST(Trigger, APassingCaseThatNoTraitTellsApartIsLeftOut) {
  EXPECT_TRUE(trigger_from("gru clip=1", {"gru clip=2", "rnn"}).summary().empty());
}

TEST(Trigger, ItWidensOnlyAsFarAsItStillRulesOutThePassingCases) {
  Trigger trigger = trigger_from("gru direction=reverse", {"gru"});
  trigger.admit({traits_of_line("gru direction=bidirectional"), traits_of_line("gru seed=1")});
  EXPECT_EQ(trigger.text(), "when direction is bidirectional or reverse");
}

TEST(Trigger, ItAbsorbsAnotherOnlyIfOneSetOfConditionsFitsBoth) {
  Trigger trigger = wide_clip_trigger(9);
  EXPECT_FALSE(trigger.absorb(trigger_from("gru bias=1", {"gru"})));
  EXPECT_EQ(trigger.text(), "when clip is given and hidden > 8");
  EXPECT_TRUE(trigger.absorb(wide_clip_trigger(5)));
  EXPECT_EQ(trigger.text(), "when clip is given and hidden > 4");
}

TEST(Trigger, ItSubsumesOneThatNeedsMore) {
  EXPECT_TRUE(clip_trigger().subsumes(wide_clip_trigger()));
  EXPECT_FALSE(wide_clip_trigger().subsumes(clip_trigger()));
  // Neither the operator nor the exact threshold counts.
  EXPECT_TRUE(clip_trigger().subsumes(trigger_from("rnn clip=1", {"rnn"})));
  EXPECT_TRUE(wide_clip_trigger(9).subsumes(wide_clip_trigger(5)));
  EXPECT_TRUE(wide_clip_trigger().shares_a_condition_with(clip_trigger()));
  EXPECT_FALSE(clip_trigger().shares_a_condition_with(trigger_from("gru bias=1", {"gru"})));
}

TEST(Trigger, SixPassingRandomCasesAddOneCondition) {
  Trigger trigger = trigger_from("gru clip=1 bias=1", {"gru bias=1"});
  const Traits passing = traits_of_line("gru clip=1");
  for (int count = 1; count <= 5; ++count) trigger.add_passing_case(passing);
  EXPECT_FALSE(trigger.matches(passing));
  EXPECT_EQ(trigger.text(), "in some cases when clip is given");
  trigger.add_passing_case(passing);
  EXPECT_EQ(trigger.text(), "when clip is given and the bias B is given");
  EXPECT_EQ(Trigger(trigger.evidence()).summary(), trigger.summary());
}

TEST(Trigger, ItNamesAPatternOrADeprecatedOperator) {
  EXPECT_EQ(trigger_from("gru clip=1 then transpose", {"gru then transpose"}).text(),
            "in the graph pattern gru then transpose when clip is given in gru");
  EXPECT_EQ(trigger_from("upsample shape=1,1,2,2 scales=1,1,2,2", {}).text(), "in Upsample");
}

}  // namespace
}  // namespace opdiff::testing
