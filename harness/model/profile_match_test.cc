#include "harness/model/profile_match.h"

#include <gmock/gmock.h>

namespace opdiff {
namespace {

using enum Profile;

TEST(ProfileMatch, KeepsTheProfilesThatEqualEveryLayer) {
  const ProfileMatch match({{"a", {{kLitert, 0}, {kXnnpack, 0}, {kTflm, 0}}},
                            {"b", {{kLitert, 0}, {kXnnpack, 1}}},
                            {"a", {{kLitert, 0}, {kXnnpack, 0}, {kTflm, 0}}}});
  EXPECT_EQ(match.profiles, std::vector{kLitert});
  EXPECT_EQ(match.layers, 2);
  EXPECT_FALSE(match.left_at);
}

TEST(ProfileMatch, AProfileThatWasLeftEarlierDoesNotCountAgain) {
  const ProfileMatch match({{"a", {{kLitert, 0}, {kTflm, 1}}},
                            {"b", {{kLitert, 2}, {kTflm, 0}}},
                            {"c", {{kLitert, 5}, {kTflm, 5}}}});
  EXPECT_EQ(match.profiles, std::vector{kLitert});
  EXPECT_EQ(match.left_at, "b");
  EXPECT_EQ(match.steps_off, 2);
}

}  // namespace
}  // namespace opdiff
