#include "harness/diagnose/trigger.h"

#include "harness/judge/test_support.h"
#include "harness/report/wording.h"

namespace opdiff::testing {
namespace {

Trigger fitted(const Strings& showing, const Strings& passing) {
  TriggerEvidence evidence;
  for (const std::string& line : showing) evidence.showing.push_back(traits_of_line(line));
  for (const std::string& line : passing) evidence.passing_near.push_back(traits_of_line(line));
  return fit_trigger(evidence);
}

Strings texts_of(const Trigger& trigger) {
  Strings texts;
  for (const Condition& condition : trigger.conditions) texts.push_back(text_of(condition));
  return texts;
}

Trigger of_widths(const Ints& showing, const Ints& passing) {
  const auto lines = [](const Ints& widths) {
    Strings all;
    for (const int64_t width : widths) all.push_back(fmt::format("gru hidden={}", width));
    return all;
  };
  return fitted(lines(showing), lines(passing));
}

TEST(Trigger, ItMatchesCasesWithItsOperatorAndAllItsConditions) {
  const Trigger trigger =
      fitted({"gru clip=1 hidden=5", "gru clip=1 hidden=6", "gru clip=1 hidden=9"},
             {"gru hidden=5", "gru clip=1 hidden=4"});
  EXPECT_THAT(texts_of(trigger), ElementsAre("clip is given", "hidden > 4"));
  EXPECT_TRUE(trigger.is_exact);
  EXPECT_TRUE(trigger.matches(traits_of_line("gru clip=3 hidden=9 bias=1")));
  for (const char* line : {"gru clip=3 hidden=4", "gru hidden=9", "rnn clip=3 hidden=9"})
    EXPECT_FALSE(trigger.matches(traits_of_line(line))) << line;
}

TEST(Trigger, ASizeNeedsCasesOnBothSidesOfItsThreshold) {
  EXPECT_THAT(texts_of(of_widths({17, 18, 40}, {1, 16})), ElementsAre("hidden > 16"));
  EXPECT_THAT(texts_of(of_widths({17, 18, 40}, {1, 9})), ElementsAre());
  const Trigger lone = of_widths({47}, {46, 48, 49});
  EXPECT_THAT(texts_of(lone), ElementsAre());
  EXPECT_FALSE(lone.is_exact);
}

TEST(Trigger, ARemainderNeedsTwoMultiplesThatPass) {
  EXPECT_THAT(texts_of(of_widths({9, 12, 30}, {8, 16, 32})),
              ElementsAre("hidden is not a multiple of 8"));
  EXPECT_THAT(texts_of(of_widths({9, 12, 30}, {8, 16})), ElementsAre("hidden > 8"));
}

TEST(Trigger, ARankHasValuesAndNoRemainders) {
  const Trigger trigger =
      fitted({"transpose shape=1,1,1", "transpose shape=1", "transpose shape=1,1,1,1,1"},
             {"transpose shape=1,1", "transpose shape=1,1,1,1"});
  EXPECT_THAT(texts_of(trigger), ElementsAre("rank is not 2 or 4"));
}

TEST(Trigger, AChoiceIsGivenByTheShorterList) {
  const Strings one_way{"gru direction=reverse", "gru direction=forward"};
  EXPECT_THAT(texts_of(fitted(one_way, {"gru direction=bidirectional"})),
              ElementsAre("direction is not bidirectional"));
  EXPECT_THAT(texts_of(fitted(one_way, {"gru"})), ElementsAre("direction is given"));
}

TEST(Trigger, AFailingCaseOutsideAConditionRefutesIt) {
  EXPECT_THAT(texts_of(fitted({"gru clip=1 bias=1", "gru clip=1"}, {"gru bias=1", "gru"})),
              ElementsAre("clip is given"));
  EXPECT_THAT(texts_of(fitted({"gru clip=1", "gru bias=1"}, {"gru"})), ElementsAre());
}

TEST(Trigger, OneFreshCaseAloneProvesNothing) {
  TriggerEvidence evidence{{traits_of_line("gru clip=1")}, {}, {traits_of_line("gru")}};
  EXPECT_THAT(texts_of(fit_trigger(evidence)), ElementsAre());
  evidence.passing_fresh.push_back(traits_of_line("gru t=2"));
  EXPECT_THAT(texts_of(fit_trigger(evidence)), ElementsAre("clip is given"));
}

TEST(Trigger, WhatOnlyMakesAFaultVisibleIsNoCure) {
  const Trigger trigger = fitted({"gru t=2 h0=1 clip=1"}, {"gru t=2 clip=1", "gru h0=1 clip=1"});
  EXPECT_EQ(trigger.conditions.size(), 2);
  EXPECT_FALSE(trigger.is_specific());
  EXPECT_EQ(fitted({"gru clip=1"}, {"gru"}).cures(), fitted({"rnn clip=1"}, {"rnn"}).cures());
}

}  // namespace
}  // namespace opdiff::testing
