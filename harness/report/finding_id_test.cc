#include "harness/findings/identity.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

Strings features_needed_by(const std::string& line) {
  Strings texts;
  for (const Feature& feature : needed_by(parse_line(line))) texts.push_back(feature.text());
  return texts;
}

// The value is the CRC-32 of "mismatch\nlstm\nclip is ignored". Users' baselines hold such ids.
TEST(Identity, ANamedCauseHasOneIdWhateverItsCaseAndConditions) {
  EXPECT_EQ(id_of(diagnosed(ignoring({"clip"}), "lstm t=2 clip=0.1")), "95a5ee7a");
  EXPECT_EQ(id_of(diagnosed(ignoring({"clip"}, 4), "lstm hidden=7 clip=0.1")), "95a5ee7a");
}

TEST(Identity, AFailuresIdFollowsFromItsOperatorSignatureAndFeatures) {
  const auto id = [](const std::string& attribute, const Failure& failure,
                     const std::string& line) {
    return id_of(diagnosed(failing_with(attribute, failure), line));
  };
  const std::string known = id("clip", kSegfault, "gru clip=1");
  EXPECT_EQ(id("clip", kSegfault, "gru t=3 bias=1 clip=2"), known);
  EXPECT_NE(id("clip", kSegfault, "rnn clip=1"), known);
  EXPECT_NE(id("clip", {Failure::Kind::kCrash, "run", "SIGABRT"}, "gru clip=1"), known);
  EXPECT_NE(id("layout", kSegfault, "gru layout=1"), known);
}

TEST(Identity, FlaggedFeaturesAreNotNeeded) {
  EXPECT_THAT(features_needed_by("resize shape=2,2 scales=2,2 mode=linear"),
              ElementsAre("mode=linear"));
  EXPECT_THAT(features_needed_by("gru activations=Sigmoid,Relu"), ElementsAre("activations=Relu"));
  EXPECT_THAT(features_needed_by("gru clip=1 dynamic=1"), ElementsAre("clip"));
  EXPECT_THAT(features_needed_by("gru dynamic=1"), ElementsAre("dynamic"));
}

}  // namespace
}  // namespace opdiff::testing
