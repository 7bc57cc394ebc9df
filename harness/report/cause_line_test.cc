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

TEST(CauseLine, ItNamesAPattern) {
  bool has_layer = false;
  FaultyTarget target(
      [&](Node& node) {
        has_layer = has_layer || node.op_type == "GRU";
        const bool refuses = node.op_type == "Transpose" && std::exchange(has_layer, false);
        return refuses ? std::optional(kRefusal) : std::nullopt;
      },
      [&](Tensors&) { has_layer = false; });
  EXPECT_THAT(cause_line(diagnosed(target, "gru t=2 then transpose")),
              HasSubstr("in the graph pattern gru then transpose"));
}

TEST(CauseLine, ACampaignsTitleIsShortAndSaysWhenItLeavesAConditionOut) {
  const Strings needed{"clip", "input_forget", "layout", "direction"};
  Finding finding = diagnosed(
      [&](Node& node) {
        const bool has_all = std::ranges::all_of(
            needed, [&](const std::string& name) { return node.attributes.contains(name); });
        return has_all ? std::optional(kSegfault) : std::nullopt;
      },
      "lstm clip=1 input_forget=1 layout=1 direction=reverse");
  EXPECT_EQ(finding.trigger.conditions.size(), 4);
  EXPECT_EQ(std::ranges::count(split(cause_line(finding), ' '), "and"), 2);
  finding.is_generated = true;
  EXPECT_LE(cause_line(finding).size(), 100);
  EXPECT_THAT(cause_line(finding), HasSubstr("in some cases when"));
}

}  // namespace
}  // namespace opdiff::testing
