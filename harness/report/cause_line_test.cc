#include "harness/report/cause_line.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

TEST(CauseLine, ItHasTheHeadlineTheConditionsAndTheBackendsMessage) {
  Finding finding = diagnosed(failing_with("clip", kRefusal), "gru clip=1");
  EXPECT_EQ(cause_line(finding), "refused at load when clip is given: not supported");
  finding.shrunk = false;
  EXPECT_THAT(cause_line(finding), ::testing::EndsWith("(time ran out before it was shrunk)"));
}

TEST(CauseLine, ItListsEachTriggerThatNoOtherSubsumes) {
  Finding finding = diagnosed(ignoring({"clip"}, 4), "gru hidden=6 clip=0.1");
  finding.triggers.push_back(
      diagnosed(failing_with("layout", kRefusal), "gru layout=1").triggers[0]);
  EXPECT_EQ(cause_line(finding), "clip is ignored when hidden > 4, or when layout is 0 or 1");
  finding.triggers.push_back(diagnosed(ignoring({"clip"}), "gru clip=0.1").triggers[0]);
  EXPECT_EQ(cause_line(finding), "clip is ignored");
}

}  // namespace
}  // namespace opdiff::testing
