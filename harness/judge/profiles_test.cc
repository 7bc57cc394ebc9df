#include "harness/judge/profiles.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

constexpr const char* kIntegerCase = "tfl.add shape=4,8 type=int8";

// Moves the first value towards zero, where it cannot leave the range of its type.
OutputFault off_by_steps(int steps) {
  return [steps](Tensors& outputs) {
    const double value = outputs[0].real_at(0);
    outputs[0].set_real(0, value + (value > 0 ? -steps : steps));
  };
}

TEST(Profiles, TheDistanceFromTheDeclaredProfileIsCountedInSteps) {
  for (const int steps : {0, 3}) {
    const Trial trial = judged_with(kIntegerCase, off_by_steps(steps));
    const ProfileResults results =
        compare_with_profiles(trial.built.test, trial.execution.outputs, Profile::kLitert);
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results.at(Profile::kLitert).steps_off, steps);
  }
}

TEST(Profiles, WithoutADeclaredOneTheFirstEqualOneIsTaken) {
  const Trial trial = judged_with(kIntegerCase, {});
  EXPECT_GT(trial.steps_off.size(), 1);
  EXPECT_EQ(trial.profile, Profile::kLitert);
  EXPECT_EQ(judged_with(kIntegerCase, off_by_steps(3)).profile, std::nullopt);
}

TEST(Profiles, ADeclaredOneAllowsNoStepAndNoneAllowsThree) {
  const AccuracyPolicy litert{{.profile = Profile::kLitert}};
  EXPECT_EQ(judged_with(kIntegerCase, {}, litert).outcome, Outcome::kPass);
  EXPECT_EQ(judged_with(kIntegerCase, off_by_steps(1), litert).outcome, Outcome::kMismatch);
  EXPECT_EQ(judged_with(kIntegerCase, off_by_steps(3)).outcome, Outcome::kMismatch);
}

TEST(Profiles, NoneIsComparedForFloatsOrForAWrongShape) {
  EXPECT_THAT(judged_with("tfl.add shape=4,8", {}).steps_off, ElementsAre());
  const auto flatten = [](Tensors& outputs) { outputs[0] = outputs[0].reshaped({32}); };
  EXPECT_THAT(judged_with(kIntegerCase, flatten).steps_off, ElementsAre());
}

}  // namespace
}  // namespace opdiff::testing
