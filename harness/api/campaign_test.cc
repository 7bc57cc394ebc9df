#include "harness/api/campaign.h"

#include <random>

#include "reference_ops/test_support.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"

namespace opdiff::testing {
namespace {

// The target is a set of rules, so that no backend has to be installed.
class ApiCampaign : public ::testing::Test {
 protected:
  ApiCampaign() {
    options_.targets = {"rules:vx"};
    options_.ops = {"transpose"};
    options_.cases = 20;
    options_.folder = fmt::format("{}opdiff-api-{}", ::testing::TempDir(), std::random_device()());
  }
  ~ApiCampaign() override {
    set_interrupted(false);
    set_note_handler({});
    std::error_code ignored;
    std::filesystem::remove_all(options_.folder, ignored);
  }

  api::TestOptions options_;
};

TEST_F(ApiCampaign, ReturnsItsResultsAndPrintsNothing) {
  Strings notes;
  set_note_handler([&](const std::string& note) { notes.push_back(note); });
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  api::test(options_);
  const RunReport second = api::test(options_);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(second.passed());
  EXPECT_EQ(second.targets.at(0).results.counts().total(), 20);
  EXPECT_EQ(read_file(second.results_file()), view_of(second).json);
  EXPECT_THAT(notes, ::testing::Contains(HasSubstr("the earlier campaign is now in")));
}

TEST_F(ApiCampaign, CanBeCancelledAndThenResumed) {
  api::Callbacks cancelling;
  cancelling.on_progress = [](const TargetReport&, const Results&) { set_interrupted(true); };
  const RunReport cancelled = api::test(options_, cancelling);
  EXPECT_TRUE(cancelled.interrupted);
  EXPECT_FALSE(cancelled.passed());
  EXPECT_LT(cancelled.targets.at(0).results.counts().total(), 20);

  set_interrupted(false);
  options_.resume = true;
  const RunReport resumed = api::test(options_);
  EXPECT_TRUE(resumed.passed());
  EXPECT_EQ(resumed.targets.at(0).results.counts().total(), 20);
}

}  // namespace
}  // namespace opdiff::testing
