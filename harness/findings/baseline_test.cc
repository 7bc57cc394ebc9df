#include "harness/findings/baseline.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

// Replays a baseline whose one finding has this outcome.
Results replayed(const NodeFault& fault, Outcome outcome) {
  std::vector<std::unique_ptr<Target>> targets;
  targets.push_back(std::make_unique<FaultyTarget>(fault));
  WorkerPool workers(std::move(targets));
  return replay_baseline(
      {{"target", "id", outcome, "gru", "cause", {parse_line("gru t=2 clip=0.1")}}},
      {Outcome::kMismatch, Outcome::kCrash}, {}, workers);
}

TEST(Baseline, AFindingThatStillFailsIsKnown) {
  const Results results = replayed(ignoring({"clip"}), Outcome::kMismatch);
  ASSERT_EQ(results.sightings.size(), 1);
  EXPECT_TRUE(results.sightings[0].is_known);
  EXPECT_THAT(results.gone, ElementsAre());
}

TEST(Baseline, AFindingThatPassesIsGone) {
  const Results results = replayed({}, Outcome::kMismatch);
  EXPECT_TRUE(results.sightings.empty());
  EXPECT_EQ(results.gone.at("id"), "mismatch gru: cause");
}

TEST(Baseline, AnotherOutcomeOfTheSameCaseIsANewFinding) {
  const Results results = replayed(failing_with("clip", kSegfault), Outcome::kMismatch);
  ASSERT_EQ(results.sightings.size(), 1);
  EXPECT_FALSE(results.sightings[0].is_known);
  EXPECT_TRUE(results.gone.contains("id"));
}

TEST(Baseline, AToleratedFailureIsNotDiagnosedButStillRecognised) {
  const NodeFault refuse_clip = failing_with("clip", kRefusal);
  const Results results = replayed(refuse_clip, Outcome::kRefused);
  EXPECT_TRUE(results.sightings.empty());
  EXPECT_TRUE(covers_a_known_failure(diagnosed(refuse_clip, "gru hidden=3 clip=5"), results));
  EXPECT_FALSE(
      covers_a_known_failure(diagnosed(failing_with("layout", kRefusal), "gru layout=1"), results));
}

}  // namespace
}  // namespace opdiff::testing
