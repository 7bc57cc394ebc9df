#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kBusyLstm = "lstm t=4 batch=2 hidden=9 bias=1 input_forget=1 clip=0.2";

Strings causes_of(const Diagnoses& diagnoses) {
  Strings causes;
  for (const SharedDiagnosis& each : diagnoses) causes.push_back(cause_line(Finding(*each)));
  std::ranges::sort(causes);
  return causes;
}

TEST(Diagnose, AMismatchGetsItsCauseItsConditionAndASmallCase) {
  const Finding finding = diagnosed(ignoring({"clip"}, 4), kBusyLstm);
  EXPECT_EQ(cause_line(finding), "clip is ignored when hidden > 4");
  EXPECT_EQ(finding.trial.title, "lstm t=1 batch=1 hidden=5 clip=0.2");
}

TEST(Diagnose, BothFaultsOfOneCaseAreFound) {
  FaultyTarget target(ignoring({"clip", "input_forget"}));
  EXPECT_THAT(causes_of(all_diagnoses(target, kBusyLstm)),
              ElementsAre("clip is ignored", "input_forget is ignored"));
}

TEST(Diagnose, RoundedOutputsAreImpreciseAndAFactorIsAMismatch) {
  FaultyTarget target(
      {}, changing_values([](double y) { return info(ElementType::kFloat16).round(y); }));
  const Finding rounded = diagnosed(target, "gru t=2 hidden=4");
  EXPECT_EQ(rounded.outcome, Outcome::kImprecise);
  EXPECT_THAT(cause_line(rounded), HasSubstr("computes in float16 precision (errors of up to"));

  // The bound of float16 would cover this error too.
  target.output_fault = changing_values([](double y) { return y * 1.0003; });
  const Finding scaled = diagnosed(target, "gru t=2 hidden=4");
  EXPECT_EQ(scaled.outcome, Outcome::kMismatch);
  EXPECT_THAT(cause_line(scaled), HasSubstr("a relative error of 3e-04"));
}

TEST(Diagnose, ASmallErrorInFewValuesIsNoPrecision) {
  FaultyTarget target({}, changing_values([](double y) { return y > 0.4 ? y + 1e-3 * y * y : y; }));
  EXPECT_EQ(diagnosed(target, "gru t=9 batch=9 hidden=9").outcome, Outcome::kMismatch);
}

TEST(Diagnose, ShrinkingDoesNotSlipFromOneFailureToAnother) {
  const Finding finding =
      diagnosed([](Node& node) { return node.attributes.contains("clip") ? kSegfault : kRefusal; },
                kBusyLstm);
  EXPECT_EQ(finding.outcome, Outcome::kCrash);
  EXPECT_EQ(finding.trial.title, "lstm t=1 batch=1 hidden=1 clip=0.2");
}

TEST(Diagnose, AFailureWithTheSameMessageAsASimplerOneIsFoundToo) {
  FaultyTarget target([](Node& node) {
    return hidden_of(node) == 1 ? kRefusal : failing_with("clip", kRefusal)(node);
  });
  EXPECT_THAT(causes_of(all_diagnoses(target, kBusyLstm)),
              ElementsAre("refused at load when clip is given: not supported",
                          "refused at load when hidden is 1: not supported"));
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
  const SharedDiagnosis cut = diagnose(target.judged(kBusyLstm), {Outcome::kRefused}, runner).at(0);
  EXPECT_FALSE(cut->shrunk);
  EXPECT_EQ(cut->trial.title, kBusyLstm);
}

}  // namespace
}  // namespace opdiff::testing
