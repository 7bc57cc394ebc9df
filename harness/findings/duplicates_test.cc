#include "harness/findings/duplicates.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

Finding scaled_by(double factor, const std::string& line) {
  FaultyTarget target({}, changing_values([factor](double y) { return y * factor; }));
  return diagnosed(target, line);
}

TEST(Duplicates, ANamedCauseIsOneFindingInEachOperator) {
  const Finding known = diagnosed(ignoring({"clip"}), "gru t=2 clip=0.1");
  const Finding wider = diagnosed(ignoring({"clip"}, 4), "gru hidden=6 clip=0.1");
  const Finding elsewhere = diagnosed(ignoring({"clip"}), "rnn t=2 hidden=3 clip=0.1");
  const Finding other =
      diagnosed(ignoring({"linear_before_reset"}), "gru t=2 hidden=3 bias=1 linear_before_reset=1");
  for (const Origin origin : {Origin::kCampaign, Origin::kModel}) {
    EXPECT_EQ(relation_between(known, wider, origin), Relation::kSame);
    EXPECT_EQ(relation_between(known, elsewhere, origin), Relation::kNone);
    EXPECT_EQ(relation_between(known, other, origin), Relation::kNone);
  }
}

TEST(Duplicates, ASpecificSymptomMustBeTheSame) {
  const Finding known = scaled_by(3, "transpose shape=3,4");
  EXPECT_EQ(relation_between(known, scaled_by(3, "transpose shape=2,2,5")), Relation::kSame);
  EXPECT_EQ(relation_between(known, scaled_by(5, "transpose shape=3,4")), Relation::kNone);
}

TEST(Duplicates, FailuresNeedOneSignatureAndRelatedConditions) {
  const Finding known = diagnosed(failing_with("clip", kSegfault), "gru clip=1");
  EXPECT_EQ(relation_between(known, diagnosed(failing_with("clip", kSegfault), "gru t=3 clip=2")),
            Relation::kSame);
  const Failure abort{Failure::Kind::kCrash, "run", "SIGABRT"};
  EXPECT_EQ(relation_between(known, diagnosed(failing_with("clip", abort), "gru clip=1")),
            Relation::kNone);
  EXPECT_EQ(relation_between(known, diagnosed(failing_with("layout", kSegfault), "gru layout=1")),
            Relation::kNone);
}

TEST(Duplicates, InAModelTheConditionsMustBeEqual) {
  const NodeFault refuse_clip = failing_with("clip", kRefusal);
  const Finding known = diagnosed(refuse_clip, "gru clip=1");
  const Finding narrower =
      diagnosed([&](Node& node) { return hidden_of(node) > 4 ? refuse_clip(node) : std::nullopt; },
                "gru hidden=6 clip=1");
  EXPECT_EQ(relation_between(known, narrower, Origin::kCampaign), Relation::kSame);
  EXPECT_EQ(relation_between(known, narrower, Origin::kModel), Relation::kNone);
  EXPECT_EQ(relation_between(known, known, Origin::kModel), Relation::kSame);
}

TEST(Duplicates, ACrashThatNeedsAnEarlierCaseAbsorbsOnlyItsLike) {
  Finding known = diagnosed(failing_with("clip", kSegfault), "gru clip=1");
  Finding fresh = diagnosed(failing_with("perm", kSegfault), "transpose shape=2,3 perm=1,0");
  known.repeats_alone = false;
  EXPECT_EQ(relation_between(known, fresh), Relation::kNone);
  fresh.repeats_alone = false;
  EXPECT_EQ(relation_between(known, fresh), Relation::kConsequence);
}

TEST(Duplicates, HypothesesOfOneStorageTypeHaveOneCause) {
  const FaultHypothesis& half = hypothesis_named("computes_in.float16");
  EXPECT_TRUE(have_one_cause(half, hypothesis_named("precise_as.float16")));
  EXPECT_FALSE(have_one_cause(half, hypothesis_named("computes_in.bfloat16")));
  EXPECT_FALSE(have_one_cause(hypothesis_named("ignored.clip"), hypothesis_named("ignored.axes")));
}

}  // namespace
}  // namespace opdiff::testing
