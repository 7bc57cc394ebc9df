#include "harness/findings/grouping.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

Finding scaled_by(double factor, const std::string& line) {
  FaultyTarget target({}, changing_values([factor](double y) { return y * factor; }));
  return diagnosed(target, line);
}

bool are_one(const Diagnosis& a, const Diagnosis& b) {
  EXPECT_EQ(have_one_cause(a, b, {}), have_one_cause(b, a, {}));
  return have_one_cause(a, b, {});
}

TEST(Grouping, ANamedCauseIsOneFindingInAllItsOperators) {
  const Finding known = diagnosed(ignoring({"clip"}), "gru t=2 clip=0.1");
  EXPECT_TRUE(are_one(known, diagnosed(ignoring({"clip"}, 4), "rnn t=2 hidden=6 clip=0.1")));
  EXPECT_FALSE(are_one(known, diagnosed(ignoring({"input_forget"}), "lstm t=2 input_forget=1")));
}

TEST(Grouping, AnAttributeThatIsIgnoredInOneFamilyIsOneFinding) {
  const auto found = [](const std::string& op) {
    return diagnosed(ignoring({"keepdims"}, -1), op + " shape=2,3 axes=0 keepdims=0");
  };
  EXPECT_TRUE(found("reducel2").hypothesis);
  EXPECT_TRUE(are_one(found("reducel2"), found("reduceprod")));
}

TEST(Grouping, ASpecificSymptomMustBeTheSame) {
  const Finding known = scaled_by(3, "transpose shape=3,4");
  EXPECT_TRUE(are_one(known, scaled_by(3, "transpose shape=2,2,5")));
  EXPECT_FALSE(are_one(known, scaled_by(3, "gru hidden=5")));
}

TEST(Grouping, FailuresWithOneCureAreOneWhateverTheirSignalsAndOperators) {
  const Finding known = diagnosed(failing_with("clip", kSegfault), "gru clip=1");
  const Failure abort{Failure::Kind::kCrash, "load", "SIGABRT"};
  EXPECT_TRUE(are_one(known, diagnosed(failing_with("clip", abort), "rnn t=3 clip=2")));
  EXPECT_FALSE(are_one(known, diagnosed(failing_with("layout", kSegfault), "gru layout=1")));
  EXPECT_FALSE(are_one(known, diagnosed(failing_with("clip", kRefusal), "gru clip=1")));
}

TEST(Grouping, ACrashThatNeedsAnEarlierCaseBelongsOnlyToAFaultThatDamagesMemory) {
  Finding known = diagnosed(failing_with("clip", kSegfault), "gru clip=1");
  Finding stray = diagnosed(failing_with("perm", kSegfault), "transpose shape=2,3 perm=1,0");
  stray.repeats_alone = false;
  EXPECT_FALSE(are_one(known, stray));
  known.damages_memory = true;
  EXPECT_TRUE(are_one(known, stray));
}

TEST(Grouping, TheMostHarmfulFindingComesFirstInAnyOrderOfTheLog) {
  DiagnosisLog log;
  for (const Finding& each :
       {diagnosed(failing_with("layout", kRefusal), "gru layout=1"),
        diagnosed(ignoring({"clip"}), "lstm t=2 clip=0.1"),
        diagnosed(failing_with("perm", kSegfault), "transpose shape=2,3 perm=1,0"),
        diagnosed(ignoring({"linear_before_reset"}), "gru t=3 hidden=3 linear_before_reset=1")})
    log.push_back({std::make_shared<Diagnosis>(each), ""});
  for (int turn = 0; turn < 4; ++turn) {
    std::rotate(log.begin(), log.begin() + 1, log.end());
    Strings families;
    for (const Finding& each : group_findings(log, {}))
      families.push_back(fmt::format("{} {}", name_of(each.outcome), each.trial.family()));
    EXPECT_THAT(families,
                ElementsAre("mismatch gru", "crash transpose", "mismatch lstm", "refused gru"));
  }
}

TEST(Grouping, FlaggedFeaturesAreNotNeeded) {
  const auto features_needed_by = [](const std::string& line) {
    Strings texts;
    for (const Feature& feature : needed_by(parse_line(line))) texts.push_back(feature.text());
    return texts;
  };
  EXPECT_THAT(features_needed_by("resize shape=2,2 scales=2,2 mode=linear"),
              ElementsAre("mode=linear"));
  EXPECT_THAT(features_needed_by("gru activations=Sigmoid,Relu"), ElementsAre("activations=Relu"));
  EXPECT_THAT(features_needed_by("gru clip=1 dynamic=1"), ElementsAre("clip"));
  EXPECT_THAT(features_needed_by("gru dynamic=1"), ElementsAre("dynamic"));
}

}  // namespace
}  // namespace opdiff::testing
