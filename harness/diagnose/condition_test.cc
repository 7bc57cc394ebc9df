#include "harness/diagnose/condition.h"

#include "harness/diagnose/wording.h"
#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

using ::testing::Contains;
using ::testing::IsSupersetOf;
using ::testing::Not;

const Trait kWidth{"op", "width"};

std::vector<Traits> of_widths(const Ints& widths) {
  std::vector<Traits> cases;
  for (const int64_t width : widths) cases.emplace_back().sizes[kWidth] = width;
  return cases;
}

Strings texts_of(const Conditions& conditions) {
  Strings texts;
  for (const Condition& condition : conditions) texts.push_back(text_of(condition));
  return texts;
}

Strings separating(const Ints& failing, const Ints& passing) {
  return texts_of(separating_conditions(common_conditions(of_widths(failing)), of_widths(passing)));
}

TEST(Condition, EachTestOfASizeHoldsForJustItsValues) {
  const auto holds_for = [](Condition::Test test) {
    Ints widths{3, 4, 5, 8};
    std::erase_if(widths, [&](int64_t width) {
      return !Condition{test, kWidth, 4}.holds(of_widths({width})[0]);
    });
    return widths;
  };
  EXPECT_THAT(holds_for(Condition::Test::kAtLeast), ElementsAre(4, 5, 8));
  EXPECT_THAT(holds_for(Condition::Test::kAtMost), ElementsAre(3, 4));
  EXPECT_THAT(holds_for(Condition::Test::kMultiple), ElementsAre(4, 8));
  EXPECT_THAT(holds_for(Condition::Test::kNotMultiple), ElementsAre(3, 5));
  EXPECT_FALSE((Condition{Condition::Test::kAtMost, kWidth, 4}.holds({})));
}

TEST(Condition, ARemainderNeedsThreeSizes) {
  EXPECT_THAT(texts_of(common_conditions(of_widths({3, 5}))),
              ElementsAre("width > 2", "width < 6"));
  EXPECT_THAT(texts_of(common_conditions(of_widths({3, 5, 9}))), Contains("width is odd"));
}

TEST(Condition, OnlyWhatAllCasesShareIsCommon) {
  const Strings common =
      texts_of(common_conditions({traits_of_line("lstm clip=1 bias=1 direction=reverse"),
                                  traits_of_line("lstm clip=2 direction=bidirectional")}));
  EXPECT_THAT(common, IsSupersetOf({"clip is given", "direction is bidirectional or reverse"}));
  EXPECT_THAT(common, Not(Contains(HasSubstr("the bias B"))));
}

TEST(Condition, TheFewestThatRuleOutThePassingCasesAreChosen) {
  EXPECT_THAT(separating({17, 40}, {}), ElementsAre());
  EXPECT_THAT(separating({17, 40}, {1, 16}), ElementsAre("width > 16"));
  EXPECT_THAT(separating({17, 40}, {16, 41}), ElementsAre("width > 16", "width < 41"));
  EXPECT_THAT(separating({9, 12, 30}, {8, 16, 32}), ElementsAre("width is not a multiple of 8"));
}

TEST(Condition, TheRoleOfATraitDecidesWhetherItOnlyAffectsVisibility) {
  const auto causes_in = [](const std::string& line) {
    Conditions conditions = common_conditions({traits_of_line(line)});
    std::erase_if(conditions, std::mem_fn(&Condition::only_affects_visibility));
    return texts_of(conditions);
  };
  const Strings causes = causes_in("lstm t=2 hidden=3 h0=1 clip=1 values=large opset=14");
  EXPECT_THAT(causes, IsSupersetOf({"clip is given", "hidden > 2", "opset < 15"}));
  for (const char* text :
       {"t > 1", "hidden < 4", "initial_h is given", "initial_c is absent", "the data is large"})
    EXPECT_THAT(causes, Not(Contains(text)));
  EXPECT_THAT(causes_in("transpose shape=2,3 values=special"), Contains("the data is special"));
}

TEST(Condition, WhatNearlyEveryFaultNeedsIsAPrerequisite) {
  Conditions conditions = common_conditions({traits_of_line("transpose shape=1,2")});
  std::erase_if(conditions, std::not_fn(&Condition::is_prerequisite));
  EXPECT_THAT(texts_of(conditions),
              ElementsAre("the output is not empty", "the shape changes", "the longest axis > 1",
                          "the output's longest axis > 1"));
}

}  // namespace
}  // namespace opdiff::testing
