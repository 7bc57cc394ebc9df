#include "harness/diagnose/shrink.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kLargeLstm = "lstm t=5 batch=3 hidden=12 bias=1 clip=0.1 then transpose";

std::optional<Failure> refuse_wide_clip(Node& node) {
  return hidden_of(node) > 4 ? failing_with("clip", kRefusal)(node) : std::nullopt;
}

TEST(Shrink, ALineKeepsOnlyWhatTheFailureNeeds) {
  FaultyTarget target(refuse_wide_clip);
  CachedRunner runner(target.session());
  const Trial start = target.judged(kLargeLstm);
  const Trials trail = shrink(start, runner, &Trial::failed);
  EXPECT_EQ(trail.front(), &start);
  EXPECT_EQ(those_of(trail, &Trial::failed), trail);
  EXPECT_EQ(trail.back()->title, "lstm t=1 batch=1 input=1 hidden=5 clip=0.1");
  EXPECT_THAT(those_of(simpler_neighbours(*trail.back(), runner, &Trial::failed), &Trial::failed),
              ElementsAre());
}

TEST(Shrink, NothingRunsAfterTheDeadline) {
  FaultyTarget target(refuse_wide_clip);
  CachedRunner runner(target.session(), Clock::time_point::min());
  const Trial start = target.judged(kLargeLstm);
  EXPECT_THAT(shrink(start, runner, &Trial::failed), ElementsAre(&start));
  EXPECT_EQ(runner.attempt(parse_line("gru")), nullptr);
  EXPECT_EQ(target.runs, 1);
}

TEST(Shrink, AFallbackKeepsItsRankIfALowerOneFallsBackForAnotherReason) {
  FaultyTarget target;
  CachedRunner runner(target.session());
  const auto rank = [](const Trial& trial) { return trial.built.shapes[0].size(); };
  const SameCause falls_back = [&](const Trial& trial) {
    return rank(trial) != 4 || trial.spec->stages[0].text("mode") == "cubic";
  };
  const Trial start = target.judged("resize shape=1,1,4,4 scales=1,1,2,2 mode=cubic");
  EXPECT_LT(rank(*shrink(start, runner, falls_back).back()), 4);
  EXPECT_EQ(rank(*shrink_rank_last(start, runner, falls_back).back()), 4);
}

TEST(CachedRunner, EachLineRunsOnceAndAnInvalidOneNever) {
  FaultyTarget target;
  CachedRunner runner(target.session());
  const Trial* first = runner.attempt(parse_line("gru t=2"));
  EXPECT_EQ(runner.attempt(parse_line("gru t=2")), first);
  EXPECT_EQ(runner.attempt(parse_line("transpose shape=2,2 perm=0,0")), nullptr);
  EXPECT_EQ(target.runs, 1);
}

TEST(CachedRunner, AShortTimeoutDoesNotApplyToConfirmation) {
  FaultyTarget target;
  CachedRunner runner(target.session());
  runner.shorten_timeout();
  const Trial* trial = runner.attempt(parse_line("gru"));
  EXPECT_EQ(target.last_timeout, Seconds(3));
  EXPECT_EQ(runner.repeats_in_new_worker(*trial, &Trial::failed), false);
  EXPECT_EQ(target.last_timeout, Seconds(60));
}

}  // namespace
}  // namespace opdiff::testing
