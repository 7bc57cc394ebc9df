#include "harness/campaign/campaign.h"

#include "fuzz/generate/generate.h"
#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

Results campaign_on(const NodeFault& fault, int64_t cases, size_t jobs = 2) {
  std::vector<std::unique_ptr<Target>> targets(jobs);
  for (auto& target : targets) target = std::make_unique<FaultyTarget>(fault);
  WorkerPool workers(std::move(targets));
  return run_campaign({[](int64_t i) { return Trial::of(campaign_case(3, i, {"lstm"})); }, cases},
                      workers, {});
}

Strings causes_in(const Results& results) {
  Strings causes;
  for (const Finding& finding : results.known_findings.findings())
    causes.push_back(summary_of(finding));
  std::ranges::sort(causes);
  return causes;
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
                          "refused at load when direction is bidirectional",
                          "the process dies with SIGSEGV at run when hidden > 32"));
  EXPECT_EQ(results.counts().total(), 700);
  EXPECT_EQ(results.undiagnosed, 0);
}

TEST(Campaign, TheNumberOfWorkersChangesNothing) {
  const Results one = campaign_on(several_faults, 200, 1);
  const Results three = campaign_on(several_faults, 200, 3);
  EXPECT_EQ(one.counts(), three.counts());
  EXPECT_EQ(causes_in(one), causes_in(three));
  EXPECT_EQ(one.extra_runs, three.extra_runs);
}

TEST(Campaign, AKnownHangIsLeftOutOfLaterCases) {
  const Results results =
      campaign_on(failing_with("clip", {Failure::Kind::kTimeout, "run", "no answer"}), 300);
  EXPECT_THAT(causes_in(results), ElementsAre("hangs at run when clip is given"));
  EXPECT_LE(results.counts().of(Outcome::kTimeout), 3);
  EXPECT_GT(results.replaced, 20);
  EXPECT_EQ(results.counts().total(), 300);
}

TEST(Coverage, AFeatureWithoutEffectIsNotTested) {
  const auto tested_by = [](const std::string& line) {
    const Trial trial = FaultyTarget().judged(line);
    Coverage coverage;
    coverage.add(coverage.measure(trial, {}));
    return coverage.tested;
  };
  EXPECT_THAT(tested_by("lstm t=2 clip=0.1"), ElementsAre(Feature{"lstm", "clip"}));
  EXPECT_THAT(tested_by("lstm t=2 clip=100"), ElementsAre());
  EXPECT_THAT(tested_by("lstm t=1 direction=reverse"), ElementsAre());
}

}  // namespace
}  // namespace opdiff::testing
