#include "harness/diagnose/shrink.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kLargeLstm =
    "lstm t=5 batch=3 hidden=12 bias=1 clip=0.1 then transpose seed=7";

std::optional<Failure> refuse_wide_clip(Node& node) {
  return hidden_of(node) > 4 ? failing_with("clip", kRefusal)(node) : std::nullopt;
}

TEST(Shrink, ALineKeepsOnlyWhatTheFailureNeeds) {
  FaultyTarget target(refuse_wide_clip);
  CachedRunner runner(target.session());
  const Trial start = target.judged(kLargeLstm);
  EXPECT_EQ(shrink(start, runner, &Trial::failed).title,
            "lstm t=1 batch=1 input=1 hidden=5 clip=0.1");
}

TEST(Shrink, NothingRunsAfterTheDeadline) {
  FaultyTarget target(refuse_wide_clip);
  CachedRunner runner(target.session(), Clock::time_point::min());
  const Trial start = target.judged(kLargeLstm);
  EXPECT_EQ(&shrink(start, runner, &Trial::failed), &start);
  EXPECT_EQ(runner.attempt(parse_line("gru")), nullptr);
  EXPECT_EQ(target.runs, 1);
}

TEST(CachedRunner, EachLineRunsOnceAndAnInvalidOrHugeOneNever) {
  FaultyTarget target;
  CachedRunner runner(target.session());
  const Trial* first = runner.attempt(parse_line("gru t=2"));
  EXPECT_EQ(runner.attempt(parse_line("gru t=2")), first);
  EXPECT_EQ(runner.attempt(parse_line("transpose shape=2,2 perm=0,0")), nullptr);
  EXPECT_EQ(runner.attempt(parse_line("resize shape=1,1 scales=30000,30000")), nullptr);
  EXPECT_EQ(target.runs, 1);
}

TEST(CachedRunner, AShortTimeoutDoesNotApplyToConfirmation) {
  FaultyTarget target;
  CachedRunner runner(target.session());
  runner.shorten_timeout();
  const Trial* trial = runner.attempt(parse_line("gru"));
  EXPECT_EQ(target.last_timeout, Seconds(3));
  EXPECT_FALSE(runner.in_new_worker(*trial)->failed());
  EXPECT_EQ(target.last_timeout, Seconds(60));
}

}  // namespace
}  // namespace opdiff::testing
