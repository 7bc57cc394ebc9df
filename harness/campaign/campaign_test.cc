#include "harness/campaign/campaign.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// Edits the graph before the reference runs it, or fails in its place.
using Fault = std::function<std::optional<Failure>(Node&)>;

class FaultyTarget final : public Target {
 public:
  explicit FaultyTarget(Fault fault) : fault_(std::move(fault)) {}

  Execution execute(const Case& test, Seconds /*timeout*/) override {
    Graph graph = test.graph;
    Execution execution;
    for (Node& node : graph.nodes) {
      if (!execution.failure) execution.failure = fault_(node);
    }
    for (size_t call = 0; !execution.failure && call < test.calls.size(); ++call)
      execution.outputs.push_back(evaluate(graph, test.calls[call]));
    return execution;
  }
  void restart() override {}
  std::string version() override { return ""; }

 private:
  Fault fault_;
};

Results campaign_on(const Fault& fault, int64_t cases, size_t jobs = 2) {
  std::vector<std::unique_ptr<Target>> targets(jobs);
  for (auto& target : targets) target = std::make_unique<FaultyTarget>(fault);
  WorkerPool workers(std::move(targets));
  return run_campaign({[](int64_t i) { return Trial::of(campaign_case(3, i, {"lstm"})); }, cases},
                      workers, {});
}

Strings causes_in(const Results& results) {
  Strings causes;
  for (const Finding& finding : results.known_findings.findings())
    causes.push_back(finding.cause());
  std::ranges::sort(causes);
  return causes;
}

int64_t hidden_of(const Node& node) { return node.get<int64_t>("hidden_size", 0); }

std::optional<Failure> several_faults(Node& node) {
  if (node.get<std::string>("direction", "") == "bidirectional")
    return Failure{Failure::Kind::kRefused, "load", "one way only"};
  if (hidden_of(node) > 32) return Failure{Failure::Kind::kCrash, "run", "SIGSEGV"};
  node.attributes.erase("clip");
  if (hidden_of(node) > 4) node.attributes.erase("input_forget");
  return std::nullopt;
}

TEST(Campaign, ACorrectBackendHasNoFinding) {
  const Results results = campaign_on([](Node&) { return std::nullopt; }, 300);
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
  EXPECT_EQ(results.undiagnosed, 0);
}

TEST(Campaign, TheNumberOfLanesChangesNothing) {
  const Results one = campaign_on(several_faults, 200, 1);
  const Results three = campaign_on(several_faults, 200, 3);
  EXPECT_EQ(one.counts(), three.counts());
  EXPECT_EQ(causes_in(one), causes_in(three));
  EXPECT_EQ(one.extra_runs, three.extra_runs);
}

TEST(Campaign, AKnownHangIsLeftOutOfLaterCases) {
  const Results results = campaign_on(
      [](Node& node) {
        return node.attributes.contains("clip")
                   ? std::optional(Failure{Failure::Kind::kTimeout, "run", "no answer"})
                   : std::nullopt;
      },
      300);
  EXPECT_THAT(causes_in(results), ElementsAre("hangs at run when clip is given"));
  EXPECT_LE(results.counts().of(Outcome::kTimeout), 3);
  EXPECT_GT(results.replaced, 20);
  EXPECT_EQ(results.counts().total(), 300);
}

TEST(Coverage, AFeatureWithoutEffectIsNotTested) {
  const auto tested_by = [](const std::string& line) {
    Trial trial = Trial::of(parse_line(line));
    run_and_judge(trial, [&](const Case&) { return Execution{trial.built.expected}; }, {});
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
