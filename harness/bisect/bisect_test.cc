#include <gtest/gtest.h>

#include "harness/bisect/faults.h"
#include "harness/diagnose/signature.h"

namespace opdiff {
namespace {

using ReleaseState = ReleaseVerdict::State;

TEST(ReleaseSearch, FindsTheNarrowestRangeWhateverIsSkipped) {
  constexpr size_t kReleases = 9;
  for (size_t change = 1; change < kReleases; ++change) {
    for (unsigned skipped = 0; skipped < 1U << (kReleases - 1); skipped += 2) {
      const auto is_skipped = [&](size_t place) { return (skipped >> place & 1) != 0; };
      ReleaseVerdicts verdicts(kReleases);
      verdicts.front() = ReleaseVerdict{ReleaseState::kGood, ""};
      verdicts.back() = ReleaseVerdict{ReleaseState::kBad, ""};
      int tries = 0;
      const ReleaseRange range = search_releases(verdicts, [&](size_t place) {
        EXPECT_FALSE(verdicts[place]);
        ++tries;
        const ReleaseState state = place < change ? ReleaseState::kGood : ReleaseState::kBad;
        return ReleaseVerdict{is_skipped(place) ? ReleaseState::kSkipped : state, ""};
      });
      ReleaseRange expected{change - 1, change};
      while (is_skipped(expected.last_good)) --expected.last_good;
      while (is_skipped(expected.first_bad)) ++expected.first_bad;
      EXPECT_EQ(range.last_good, expected.last_good);
      EXPECT_EQ(range.first_bad, expected.first_bad);
      EXPECT_TRUE(skipped != 0 || tries == 3);
    }
  }
}

TEST(ReleaseFaults, ARefusalIsTheSameWhereverItsSourceLineMoves) {
  const auto refusal = [](const std::string& message) {
    Diagnosis diagnosis{Trial{}, Outcome::kRefused};
    diagnosis.signature = signature_of({Failure::Kind::kRefused, "load", message});
    return ReleaseFault::of(diagnosis, message);
  };
  const ReleaseFault sought = refusal("graph.cc:120 the permutation is too long");
  const auto state_of = [&](const std::string& message) {
    return verdict_on({{refusal(message)}}, sought).state;
  };
  EXPECT_EQ(state_of("graph.cc:135 the permutation is too long"), ReleaseState::kBad);
  EXPECT_EQ(state_of("graph.cc:120 this version is not supported"), ReleaseState::kSkipped);
}

TEST(ReleaseFaults, ARefusalHidesWrongValuesButNotTheOtherWayRound) {
  const ReleaseFault refusal{Outcome::kRefused, "", ""};
  const ReleaseFault mismatch{Outcome::kMismatch, "", ""};
  EXPECT_EQ(verdict_on({{refusal}, false}, mismatch).state, ReleaseState::kSkipped);
  EXPECT_EQ(verdict_on({{mismatch}, true}, refusal).state, ReleaseState::kGood);
}

TEST(ReleaseFaults, WrongValuesAreGoneOnlyWhereTheirNodesAreVerified) {
  const ReleaseFault sought{Outcome::kMismatch, "", "", {"pad", "pool"}};
  ReleaseRun run{{}, true};
  run.verified_nodes = {"pad"};
  run.compared_nodes = {"pool"};
  EXPECT_EQ(verdict_on(run, sought).state, ReleaseState::kSkipped);
  run.verified_nodes.insert("pool");
  run.faults.push_back({Outcome::kMismatch, "", "", {"conv"}});
  EXPECT_EQ(verdict_on(run, sought).state, ReleaseState::kGood);
  EXPECT_EQ(verdict_on(run, std::nullopt).state, ReleaseState::kBad);
  run.faults[0].outcome = Outcome::kRefused;
  run.ran = false;
  EXPECT_EQ(verdict_on(run, sought).state, ReleaseState::kSkipped);
}

}  // namespace
}  // namespace opdiff
