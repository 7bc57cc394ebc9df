#include "harness/judge/pass_rule.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

bool passes_with(const RunTotals& totals, const Strings& fail_on) {
  return reasons_to_fail(totals, failing_outcomes(fail_on, kFailingOfAnyCase)).empty();
}

TEST(PassRule, FailsOnlyOnFailingOutcomes) {
  const RunTotals refused{{{Outcome::kRefused, 2}}};
  EXPECT_TRUE(passes_with(refused, {}));
  EXPECT_FALSE(passes_with(refused, {"refused"}));
  const RunTotals wrong{{{Outcome::kMismatch, 1}}};
  EXPECT_FALSE(passes_with(wrong, {}));
  EXPECT_TRUE(passes_with(wrong, {"none"}));
}

TEST(PassRule, CountsCasesThatHaveNoFinding) {
  EXPECT_FALSE(passes_with({{}, {Outcome::kMismatch}}, {}));
  EXPECT_TRUE(passes_with({{}, {Outcome::kInconclusive}}, {}));
  EXPECT_FALSE(passes_with({{}, {Outcome::kInconclusive}}, {"inconclusive"}));
}

TEST(PassRule, NeverPassesWhatWasNotJudged) { EXPECT_FALSE(passes_with({{}, {}, {""}}, {"none"})); }

TEST(PassRule, RejectsAnOutcomeThatCannotFail) {
  EXPECT_THAT(error_of([] { return failing_outcomes({"pass"}, {}); }),
              HasSubstr("--fail-on takes"));
}

}  // namespace
}  // namespace opdiff::testing
