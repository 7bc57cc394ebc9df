#include "harness/report/evidence.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

std::string evidence_for(const OutputFault& fault, const std::string& more = "") {
  return describe_deviation(judged_with("transpose shape=2,2 values=count" + more, fault));
}

TEST(Evidence, TheLargestErrorIsQuotedWithItsPlace) {
  EXPECT_EQ(evidence_for([](Tensors& y) {
              y[0].set_real(0, 5);
              y[0].set_real(2, 50);
              y[0].set_real(3, 6);
            }),
            "Y[1,0] is 50, but should be 2 (3 of 4 values wrong)");
}

TEST(Evidence, AWrongFormIsDescribedWithoutValues) {
  EXPECT_EQ(evidence_for([](Tensors& y) { y[0] = y[0].reshaped({4}); }),
            "Y is float32[4], but should be float32[2,2]");
  EXPECT_EQ(evidence_for([](Tensors& y) { y.push_back(y[0]); }, " calls=2"),
            "in call 1, there are 2 outputs, but should be 1");
}

TEST(Evidence, AComputedValueIsQuotedWithItsBound) {
  const Trial trial = judged_with("gru t=1", changing_values([](double) { return 9; }));
  EXPECT_THAT(describe_deviation(trial),
              ::testing::ContainsRegex(R"(is 9, but should be \S+ \+/- ...e-0[67])"));
}

}  // namespace
}  // namespace opdiff::testing
