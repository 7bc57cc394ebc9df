#include "reference_ops/core/threads.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(ParallelFor, VisitsEachItemOnceAndPassesOnAnError) {
  set_reference_threads(3);
  Ints range_starts(8, -1);
  parallel_for(8, 2, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) range_starts[i] += begin + 1;
  });
  EXPECT_THAT(range_starts, ElementsAre(0, 0, 0, 3, 3, 3, 6, 6));
  EXPECT_THROW(
      parallel_for(8, 1, [](int64_t begin, int64_t) { OPDIFF_REQUIRE(begin == 0, "late"); }),
      Error);
  set_reference_threads(1);
}

}  // namespace
}  // namespace opdiff::testing
