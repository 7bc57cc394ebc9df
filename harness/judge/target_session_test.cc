#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kSmallGru = "gru t=2 hidden=2";

TEST(TargetSession, ANodeLeftToTheCpuIsAFailureWithOrWithoutJudging) {
  FaultyTarget target;
  target.placement.nodes = {{0, 0, "TRANSPOSE", false}};
  const Trial trial = target.judged("transpose shape=2,3");
  EXPECT_EQ(trial.outcome, Outcome::kFallback);
  EXPECT_EQ(target.session().run(trial.built.test).failure.value_or(kRefusal).kind,
            Failure::Kind::kFallback);
  target.output_fault = changing_values([](double y) { return y + 1; });
  EXPECT_EQ(target.judged("transpose shape=2,3").outcome, Outcome::kMismatch);
}

TEST(TargetSession, AnEarlierRunIsUsedUnlessItFailedBesideOtherCases) {
  const auto outcome_and_runs = [](bool fails, bool ran_alone) {
    FaultyTarget target;
    Trial trial = Trial::of(parse_line(kSmallGru));
    target.session().judge(
        trial,
        EarlierRun{fails ? Execution{{}, kSegfault} : Execution{trial.built.expected}, ran_alone});
    return std::pair(trial.outcome, target.runs);
  };
  EXPECT_EQ(outcome_and_runs(false, false), std::pair(Outcome::kPass, 0));
  EXPECT_EQ(outcome_and_runs(true, true), std::pair(Outcome::kCrash, 0));
  EXPECT_EQ(outcome_and_runs(true, false), std::pair(Outcome::kPass, 1));
}

TEST(TargetSession, AnErrorInsideAWideLayersBoundIsFoundInItsNarrowedCopy) {
  FaultyTarget target({}, changing_values([](double y) { return y + 1e-5; }));
  const std::string wide = "rnn t=1 hidden=4 input=512";
  ASSERT_EQ(target.judged(wide).outcome, Outcome::kPass);
  Trial of_line = Trial::of(parse_line(wide));
  Trial of_model = Trial::of(of_line.built.test, "model");
  for (Trial* trial : {&of_line, &of_model}) {
    target.session().judge(*trial);
    EXPECT_EQ(trial->outcome, Outcome::kMismatch);
    EXPECT_EQ(trial->built.test.calls[0].begin()->second.size(), 8);
  }
}

TEST(TargetSession, ConfirmationRestartsTheTargetBeforeItRuns) {
  FaultyTarget target;
  target.node_fault = [&](Node&) {
    return target.restarts == 0 ? std::optional(kSegfault) : std::nullopt;
  };
  const auto rerun = [&] { return target.judged(kSmallGru); };
  ASSERT_TRUE(rerun().failed());
  EXPECT_EQ(target.session().repeats_in_new_worker(rerun, &Trial::failed), false);
  EXPECT_EQ(target.session().repeats_in_new_worker([] { return std::nullopt; }, &Trial::failed),
            std::nullopt);
}

}  // namespace
}  // namespace opdiff::testing
