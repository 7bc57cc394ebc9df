#include "harness/diagnose/hypothesis_tester.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kCoupledLstm = "lstm t=3 hidden=4 input=3 clip=0.2 input_forget=1";

const FaultHypothesis& no_clip() { return hypothesis_named("ignored.clip"); }
const FaultHypothesis& no_coupling() { return hypothesis_named("ignored.input_forget"); }

TEST(HypothesisTester, OnlyThePlantedFaultFits) {
  const Trial trial = FaultyTarget(ignoring({"clip"})).judged(kCoupledLstm);
  const HypothesisTester tester(trial, {});
  EXPECT_TRUE(tester.fits({&no_clip()}));
  EXPECT_FALSE(tester.fits({&no_coupling()}));
  EXPECT_FALSE(tester.fits({}));
  EXPECT_THAT(cause_ids(tester.suspects(Outcome::kMismatch, {})), ElementsAre("ignored.clip"));
}

TEST(HypothesisTester, ASecondFaultFitsOnlyBesideTheKnownOne) {
  const Trial trial = FaultyTarget(ignoring({"clip", "input_forget"})).judged(kCoupledLstm);
  const HypothesisTester tester(trial, {});
  EXPECT_FALSE(tester.fits_beside(no_coupling(), {}));
  EXPECT_TRUE(tester.fits_beside(no_coupling(), {&no_clip()}));
  EXPECT_FALSE(tester.account({&no_clip()}));
  EXPECT_EQ(tester.account({&no_clip(), &no_coupling()}).value_or(Explanation{}).size(), 2);
}

TEST(HypothesisTester, AnAccountHasOnlyTheKnownFaultsThatItNeeds) {
  const Trial trial = FaultyTarget(ignoring({"clip"})).judged(kCoupledLstm);
  const Explanation known{&no_coupling(), &no_clip(), &hypothesis_named("precise_as.float16")};
  EXPECT_THAT(cause_ids(HypothesisTester(trial, {}).account(known).value_or(Explanation{})),
              ElementsAre("ignored.clip"));
}

TEST(HypothesisTester, ARightResultContradictsOnlyAFaultThatWouldHaveShown) {
  const auto contradicts = [](const std::string& line) {
    const Trial trial = FaultyTarget().judged(line);
    return HypothesisTester(trial, {}).contradicts(no_clip(), {});
  };
  EXPECT_TRUE(contradicts("lstm t=2 clip=0.1"));
  EXPECT_FALSE(contradicts("lstm t=2 clip=100"));
  EXPECT_FALSE(contradicts("lstm t=2"));
}

TEST(HypothesisTester, ACoarsePrecisionCoversRoundingButNoLargerError) {
  const auto fits = [](double error) {
    const Trial trial = judged_with("gru t=2 hidden=2",
                                    changing_values([error](double y) { return y * (1 + error); }));
    return HypothesisTester(trial, {}).fits({&hypothesis_named("precise_as.float16")});
  };
  EXPECT_TRUE(fits(3e-4));
  EXPECT_FALSE(fits(0.3));
}

}  // namespace
}  // namespace opdiff::testing
