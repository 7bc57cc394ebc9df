#include "harness/campaign/campaign.h"

#include "fuzz/generate/generate.h"
#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

Results campaign_on(const NodeFault& fault, int64_t cases, size_t jobs = 2, int64_t shard = 0,
                    int64_t shards = 1) {
  std::vector<std::unique_ptr<Target>> targets(jobs);
  for (auto& target : targets) target = std::make_unique<FaultyTarget>(fault);
  WorkerPool workers(std::move(targets));
  Plan plan{[=](int64_t i) { return Trial::of(campaign_case(3, i * shards + shard, {"lstm"})); },
            cases / shards};
  plan.shard_count = shards;
  plan.shard_offset = shard;
  return run_campaign(plan, workers, {});
}

Strings causes_in(const Results& results) {
  Strings causes;
  for (const Finding& finding : results.findings) causes.push_back(cause_line(finding));
  std::ranges::sort(causes);
  return causes;
}

Strings diagnosed_cases(const DiagnosisLog& log) {
  Strings lines;
  for (const LogEntry& entry : log) lines.push_back(entry.found_in);
  return lines;
}

std::optional<Failure> several_faults(Node& node) {
  if (node.get<std::string>("direction", "") == "bidirectional")
    return Failure{Failure::Kind::kRefused, "load", "one way only"};
  if (hidden_of(node) > 32) return Failure{Failure::Kind::kCrash, "run", "SIGSEGV"};
  node.attributes.erase("clip");
  if (hidden_of(node) > 4) node.attributes.erase("input_forget");
  return std::nullopt;
}

TEST(Campaign, ACorrectBackendHasNoFinding) {
  const Results results = campaign_on({}, 300);
  EXPECT_THAT(causes_in(results), ElementsAre());
  EXPECT_GT(results.counts().of(Outcome::kPass), 295);
}

TEST(Campaign, EachCauseIsOneFindingWithItsConditions) {
  const Results results = campaign_on(several_faults, 700);
  EXPECT_THAT(causes_in(results),
              ElementsAre("clip is ignored", "input_forget is ignored when hidden > 4",
                          "refused at load when direction is bidirectional: one way only",
                          "the process dies with SIGSEGV at run when hidden > 32"));
  EXPECT_EQ(results.counts().total(), 700);
  EXPECT_EQ(results.undiagnosed.total(), 0);
}

TEST(Campaign, TheNumberOfWorkersChangesNothing) {
  const Results one = campaign_on(several_faults, 200, 1);
  const Results three = campaign_on(several_faults, 200, 3);
  EXPECT_EQ(one.counts(), three.counts());
  EXPECT_EQ(causes_in(one), causes_in(three));
  EXPECT_EQ(diagnosed_cases(one.log), diagnosed_cases(three.log));
}

TEST(Campaign, ShardsMergeToTheDiagnosesOfOneRun) {
  const Results first = campaign_on(several_faults, 200, 2, 0, 2);
  const Results second = campaign_on(several_faults, 200, 2, 1, 2);
  EXPECT_EQ(diagnosed_cases(merge_logs({&second.log, &first.log}, {}).log),
            diagnosed_cases(campaign_on(several_faults, 200).log));
}

TEST(Campaign, AKnownHangStillCountsInLaterCases) {
  const Results results =
      campaign_on(failing_with("clip", {Failure::Kind::kTimeout, "run", "no answer"}), 300);
  EXPECT_THAT(causes_in(results), ElementsAre("hangs at run when clip is given"));
  EXPECT_GT(results.counts().of(Outcome::kTimeout), 20);
  EXPECT_EQ(results.replaced, 0);
}

TEST(Campaign, ACrashThatDoesNotRepeatIsAFindingButNoVerdict) {
  int64_t nodes = 0;
  const Results results = campaign_on(
      [&](Node&) { return ++nodes == 20 ? std::optional(kSegfault) : std::nullopt; }, 40, 1);
  EXPECT_THAT(causes_in(results),
              ElementsAre("the process dies with SIGSEGV at run (not in a fresh process)"));
  EXPECT_EQ(results.counts().of(Outcome::kCrash), 0);
}

TEST(Coverage, AFeatureWithoutEffectIsNotTested) {
  const auto tested_by = [](const std::string& line) {
    const Trial trial = FaultyTarget().judged(line);
    Coverage coverage;
    Coverage::Use use = coverage.use_of(trial);
    measure_effects(use, trial, {});
    coverage.add(use, line);
    return coverage.tested;
  };
  EXPECT_THAT(tested_by("lstm t=2 clip=0.1"), ElementsAre(Feature{"lstm", "clip"}));
  EXPECT_THAT(tested_by("lstm t=2 clip=100"), ElementsAre());
  EXPECT_THAT(tested_by("lstm t=1 direction=reverse"), ElementsAre());
}

}  // namespace
}  // namespace opdiff::testing
