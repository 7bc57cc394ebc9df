#include "harness/campaign/baseline_replay.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kClipped = "gru t=2 clip=0.1";

// Replays a baseline whose one finding has this outcome, and in which a plain RNN worked.
BaselineReplay replayed(const NodeFault& fault, Outcome outcome) {
  std::vector<std::unique_ptr<Target>> targets;
  targets.push_back(std::make_unique<FaultyTarget>(fault));
  WorkerPool workers(std::move(targets));
  const std::vector<Spec> worked{parse_line("rnn layout=1")};
  const Baseline baseline{{{"target", "id", outcome, "gru", "cause", {parse_line(kClipped)}}},
                          {{"target", "", worked, ""}}};
  return replay_baseline(baseline, worked, {Outcome::kMismatch, Outcome::kCrash}, {}, workers);
}

TEST(BaselineReplay, AFindingThatStillFailsIsKnownInItsOwnOperator) {
  const BaselineReplay replay = replayed(ignoring({"clip"}), Outcome::kMismatch);
  EXPECT_TRUE(replay.knows(diagnosed(ignoring({"clip"}), "gru t=3 hidden=4 clip=0.2"), {}));
  EXPECT_FALSE(replay.knows(diagnosed(ignoring({"clip"}), "rnn t=3 hidden=4 clip=0.2"), {}));
  EXPECT_THAT(replay.results.gone, ElementsAre());
  EXPECT_EQ(replay.results.lost_cases, 0);
}

TEST(BaselineReplay, AFaultThatPassesIsGoneButAReadingIsLost) {
  const Results mended = replayed({}, Outcome::kMismatch).results;
  EXPECT_EQ(mended.gone.at("id"), "mismatch gru: cause");
  EXPECT_EQ(mended.lost_cases, 0);
  EXPECT_EQ(replayed({}, Outcome::kDisputed).results.lost_cases, 1);
}

TEST(BaselineReplay, AnotherOutcomeOfTheSameCaseIsANewFinding) {
  const BaselineReplay replay = replayed(failing_with("clip", kSegfault), Outcome::kMismatch);
  EXPECT_FALSE(replay.knows(*replay.results.log.at(0).diagnosis, {}));
  EXPECT_TRUE(replay.results.gone.contains("id"));
}

TEST(BaselineReplay, AToleratedFailureIsNotDiagnosedButStillRecognised) {
  const NodeFault refuse_clip = failing_with("clip", kRefusal);
  const BaselineReplay replay = replayed(refuse_clip, Outcome::kRefused);
  EXPECT_TRUE(replay.known.empty());
  EXPECT_TRUE(replay.knows(diagnosed(refuse_clip, "gru hidden=3 clip=5"), {}));
  EXPECT_FALSE(replay.knows(diagnosed(failing_with("layout", kRefusal), "gru layout=1"), {}));
}

TEST(BaselineReplay, ACaseThatWorkedAndIsRefusedIsLostAndDiagnosed) {
  const Results results = replayed(failing_with("layout", kRefusal), Outcome::kMismatch).results;
  ASSERT_EQ(results.losses.size(), 1);
  EXPECT_EQ(results.log.at(results.losses[0].entry).diagnosis->outcome, Outcome::kRefused);
}

}  // namespace
}  // namespace opdiff::testing
