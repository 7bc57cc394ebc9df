#include "harness/judge/trial.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

Outcome outcome_of(const std::string& line, const OutputFault& fault,
                   const AccuracyPolicy& policy = {}) {
  return judged_with(line, fault, policy).outcome;
}

void nudge_last(Tensors& outputs) {
  const int64_t last = outputs[0].size() - 1;
  outputs[0].set_real(last, outputs[0].real_at(last) + 1e-4);
}

constexpr const char* kChaotic = "gru t=300 hidden=8 input=2 gain=8";

TEST(Trial, ASmallErrorShowsAtTheEndOfAChaoticSequence) {
  EXPECT_EQ(outcome_of(kChaotic, [](Tensors&) {}), Outcome::kPass);
  EXPECT_EQ(outcome_of(kChaotic, nudge_last), Outcome::kMismatch);
}

TEST(Trial, WithoutYOnlyABitEqualTwinGivesAVerdict) {
  const std::string line = std::string(kChaotic) + " outputs=h";
  EXPECT_EQ(outcome_of(line, [](Tensors&) {}), Outcome::kPass);
  const auto unless_twin = [](Tensors& outputs) {
    if (outputs.size() == 1) nudge_last(outputs);
  };
  EXPECT_EQ(outcome_of(line, unless_twin), Outcome::kInconclusive);
}

TEST(Trial, AUsersToleranceReplacesTheBound) {
  EXPECT_EQ(outcome_of("gru t=2", nudge_last, {{}, Tolerance{0, 1e-3}}), Outcome::kPass);
}

TEST(Trial, ShapeCountAndBitsAllMatter) {
  const std::string line = "transpose shape=2,3";
  EXPECT_EQ(outcome_of(line, [](Tensors& y) { y[0] = y[0].reshaped({6}); }), Outcome::kMismatch);
  EXPECT_EQ(outcome_of(line, [](Tensors& y) { y.push_back(y[0]); }), Outcome::kMismatch);
  EXPECT_EQ(outcome_of(line, [](Tensors& y) { y[0].set_bits(0, y[0].bits_at(0) ^ 1); }),
            Outcome::kMismatch);
  EXPECT_EQ(outcome_of(line, [](Tensors& y) { y.clear(); }), Outcome::kInconclusive);
}

TEST(Trial, EachKindOfFailureHasItsOutcome) {
  using enum Failure::Kind;
  for (const auto& [kind, outcome] : {std::pair{kRefused, Outcome::kRefused},
                                      {kFallback, Outcome::kFallback},
                                      {kCrash, Outcome::kCrash},
                                      {kTimeout, Outcome::kTimeout}})
    EXPECT_EQ(FaultyTarget(failing_with("clip", {kind, "run", ""})).judged("gru clip=1").outcome,
              outcome);
}

TEST(Trial, ATargetThatOnlyCompilesAcceptsAndNeverPasses) {
  Trial trial = Trial::of(parse_line("gru"));
  run_and_judge(trial, [](const Case&) { return Execution{{Tensors{}}, {}, {}, true}; }, {});
  EXPECT_EQ(trial.outcome, Outcome::kAccepted);
}

TEST(Trial, EveryCallIsJudged) {
  int call = 0;
  const Trial trial = judged_with("gru t=2 calls=3", [&](Tensors& outputs) {
    if (++call == 3) nudge_last(outputs);
  });
  ASSERT_EQ(trial.deviations.size(), 1);
  EXPECT_EQ(trial.deviations[0].call, 2);
}

TEST(Trial, ARightValueIsNotBlamedForTheWrongStepBeforeIt) {
  const Trial trial =
      judged_with("rnn t=3 outputs=y", [](Tensors& y) { y[0].set_real(0, y[0].real_at(0) + 0.5); });
  ASSERT_EQ(trial.deviations.size(), 1);
  EXPECT_THAT(trial.deviations[0].positions, ElementsAre(0));
}

TEST(Trial, ACoarsePrecisionDoesNotExcuseZeros) {
  const auto zeros = [](Tensors& outputs) {
    for (Tensor& output : outputs) output = Tensor(output.type(), output.shape());
  };
  EXPECT_EQ(outcome_of("lstm t=4 hidden=32 input=8", zeros,
                       {{ElementType::kBfloat16, {}, ElementType::kBfloat16}}),
            Outcome::kMismatch);
}

}  // namespace
}  // namespace opdiff::testing
