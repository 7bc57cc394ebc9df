#include "fuzz/entry/fast_path.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace opdiff::testing {
namespace {

TEST(FastPath, EqualsTheDefinition) {
  EXPECT_TRUE(rc::check([] {
    const auto byte = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint8_t>());
    RC_ASSERT(fast_path_disagreement(*rc::gen::container<std::vector<uint8_t>>(byte)) == "");
  }));
}

}  // namespace
}  // namespace opdiff::testing
