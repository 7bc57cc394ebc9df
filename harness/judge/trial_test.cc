#include "harness/judge/trial.h"

#include "fuzz/case/line.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// `spoil` changes the reference's outputs.
Outcome outcome_of(const std::string& line, const std::function<void(Tensors&)>& spoil,
                   const AccuracyPolicy& policy = {}) {
  Trial trial = Trial::of(parse_line(line));
  const Runner run = [&](const Case& test) {
    Execution execution{{evaluate(test.graph, test.calls[0])}};
    spoil(execution.outputs[0]);
    return execution;
  };
  run_and_judge(trial, run, policy);
  return trial.outcome;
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
