#include "harness/findings/finding_set.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

TEST(FindingSet, TheSameCauseGoesToTheSamePlace) {
  FaultyTarget target(ignoring({"clip", "input_forget"}));
  FindingSet known;
  EXPECT_EQ(known.learn(diagnosed(target, "lstm t=2 clip=0.1")), 0);
  EXPECT_EQ(known.learn(diagnosed(target, "lstm t=2 input_forget=1")), 1);
  const Finding again = diagnosed(target, "lstm t=3 hidden=4 clip=0.2");
  EXPECT_FALSE(known.is_new(again));
  EXPECT_EQ(known.learn(again), 0);
  EXPECT_EQ(known.findings().size(), 2);
}

TEST(FindingSet, ANamedCauseAccountsOnlyForOutputsThatItPredicts) {
  FaultyTarget target(ignoring({"clip", "input_forget"}));
  FindingSet known;
  known.learn(diagnosed(target, "lstm t=2 clip=0.1"));
  EXPECT_EQ(known.recognise(target.judged("lstm t=4 hidden=6 clip=0.2"), {}), 0);
  EXPECT_EQ(known.recognise(target.judged("lstm t=4 hidden=6 clip=0.2 input_forget=1"), {}),
            std::nullopt);
}

TEST(FindingSet, AFailureIsRecognisedByItsSignatureAndItsTrigger) {
  FindingSet known;
  known.learn(diagnosed(failing_with("clip", kSegfault), "gru clip=1"));
  const auto place_of = [&](const Failure& failure, const std::string& line) {
    return known.recognise(FaultyTarget(failing_with("hidden_size", failure)).judged(line), {});
  };
  EXPECT_EQ(place_of(kSegfault, "gru t=3 clip=2"), 0);
  EXPECT_EQ(place_of(kSegfault, "gru t=3"), std::nullopt);
  EXPECT_EQ(place_of({Failure::Kind::kCrash, "run", "SIGABRT"}, "gru t=3 clip=2"), std::nullopt);
}

TEST(FindingSet, ACaseThatRunsToItsEndNarrowsTheTriggerOfACrash) {
  FindingSet known;
  known.learn(diagnosed(failing_with("clip", kSegfault), "gru clip=1"));
  const Trial completed = FaultyTarget().judged("gru t=3 clip=2");
  ASSERT_TRUE(known.findings()[0].covers(completed));
  known.learn_from_completed(completed);
  EXPECT_FALSE(known.findings()[0].covers(completed));
  EXPECT_TRUE(known.findings()[0].covers(known.findings()[0].trial));
}

}  // namespace
}  // namespace opdiff::testing
