#include "harness/model/shrink_subgraph.h"

#include "harness/judge/test_support.h"
#include "reference_ops/core/collections.h"

namespace opdiff::testing {
namespace {

TEST(ShrinkSubgraph, TwoNodesAmongAThousandAreFoundInFewRuns) {
  int runs = 0;
  const Ints nodes = fewest_nodes(iota(1000), [&](const Ints& some) {
    ++runs;
    return contains(some, 17) && contains(some, 803);
  });
  EXPECT_THAT(nodes, ElementsAre(17, 803));
  EXPECT_LT(runs, 50);
}

TEST(ShrinkSubgraph, OneNodeAlwaysStays) {
  EXPECT_THAT(fewest_nodes(iota(5), [](const Ints&) { return true; }), ElementsAre(0));
}

TEST(ShrinkSubgraph, EachLengthBecomesTheSmallestPowerOfTwoThatStillFails) {
  const auto shape_of = [](const Case& test) { return test.calls[0].begin()->second.shape(); };
  const std::vector<Trial> trail =
      shortest_lengths(Trial::of(parse_line("transpose shape=7,100")), [&](const Case& test) {
        return shape_of(test)[1] > 8 ? std::optional(Trial::of(test, "")) : std::nullopt;
      });
  ASSERT_EQ(trail.size(), 3);
  EXPECT_THAT(shape_of(trail[1].built.test), ElementsAre(7, 16));
  EXPECT_THAT(shape_of(trail[2].built.test), ElementsAre(1, 16));
}

}  // namespace
}  // namespace opdiff::testing
