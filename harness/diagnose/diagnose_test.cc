#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kBusyLstm = "lstm t=4 batch=2 hidden=9 bias=1 input_forget=1 clip=0.2";

TEST(Diagnose, AMismatchGetsItsCauseItsConditionAndASmallCase) {
  const Finding finding = diagnosed(ignoring({"clip"}, 4), kBusyLstm);
  EXPECT_EQ(summary_of(finding), "clip is ignored when hidden > 4");
  EXPECT_EQ(finding.trial.title, "lstm t=1 batch=1 hidden=5 clip=0.2");
  EXPECT_EQ(finding.found_in, kBusyLstm);
}

TEST(Diagnose, AKnownFaultIsLookedPast) {
  FaultyTarget target(ignoring({"clip", "input_forget"}));
  FindingSet known;
  known.learn(diagnosed(target, "lstm t=2 clip=0.1"));
  EXPECT_EQ(summary_of(diagnosed(target, kBusyLstm, known)), "input_forget is ignored");
}

TEST(Diagnose, RoundedOutputsAreImpreciseAndAFactorIsAMismatch) {
  FaultyTarget target(
      {}, changing_values([](double y) { return info(ElementType::kFloat16).round(y); }));
  const Finding rounded = diagnosed(target, "gru t=2 hidden=4");
  EXPECT_EQ(rounded.outcome, Outcome::kImprecise);
  EXPECT_THAT(rounded.headline, HasSubstr("computes in float16 precision"));
  EXPECT_TRUE(rounded.states_largest_error);

  // The bound of float16 would cover this error too.
  target.output_fault = changing_values([](double y) { return y * 1.0003; });
  const Finding scaled = diagnosed(target, "gru t=2 hidden=4");
  EXPECT_EQ(scaled.outcome, Outcome::kMismatch);
  EXPECT_TRUE(scaled.has_specific_symptom);
  EXPECT_THAT(scaled.headline, HasSubstr("a relative error of 3e-04"));
}

TEST(Diagnose, ShrinkingDoesNotSlipFromOneFailureToAnother) {
  const Finding finding =
      diagnosed([](Node& node) { return node.attributes.contains("clip") ? kSegfault : kRefusal; },
                kBusyLstm);
  EXPECT_EQ(finding.outcome, Outcome::kCrash);
  EXPECT_EQ(finding.trial.title, "lstm t=1 batch=1 hidden=1 clip=0.2");
}

TEST(Diagnose, AFailureThatANewProcessLacksIsMarked) {
  for (const NodeFault& fault : {failing_with("clip", kSegfault), ignoring({"clip"})}) {
    FaultyTarget target;
    target.node_fault = [&](Node& node) {
      return target.restarts == 0 ? fault(node) : std::nullopt;
    };
    EXPECT_FALSE(diagnosed(target, kBusyLstm).repeats_alone);
    EXPECT_TRUE(diagnosed(fault, kBusyLstm).repeats_alone);
  }
}

TEST(Diagnose, WithoutTimeTheCaseStaysAsItIs) {
  FaultyTarget target(failing_with("clip", kRefusal));
  CachedRunner runner(target.session(), Clock::time_point::min());
  const Finding finding = diagnose(target.judged(kBusyLstm), {}, runner);
  EXPECT_FALSE(finding.shrunk);
  EXPECT_EQ(finding.trial.title, kBusyLstm);
}

}  // namespace
}  // namespace opdiff::testing
