#include "harness/report/finding_id.h"

#include "harness/diagnose/test_support.h"

namespace opdiff::testing {
namespace {

// The value is the CRC-32 of "mismatch\nlstm\nclip is ignored". Users' baselines hold such ids.
TEST(FindingId, ANamedCauseHasOneIdWhateverItsCaseAndConditions) {
  EXPECT_EQ(id_of(diagnosed(ignoring({"clip"}), "lstm t=2 clip=0.1")), "95a5ee7a");
  EXPECT_EQ(id_of(diagnosed(ignoring({"clip"}, 4), "lstm hidden=7 clip=0.1")), "95a5ee7a");
}

TEST(FindingId, AFailuresIdFollowsFromItsOperatorSignatureAndFeatures) {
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

}  // namespace
}  // namespace opdiff::testing
