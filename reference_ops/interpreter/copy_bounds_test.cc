#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

// The bound of a node one of whose inputs may take any values in these ranges.
Bound with_uncertain_input(const Single& single, size_t slot, const Intervals& ranges) {
  const Graph graph = single.graph();
  const std::string& name = graph.nodes[0].inputs.at(slot);
  NamedBounds given{{name, Bound(graph.constants.at(name), ranges)}};
  return bound_graph(graph, {}, {}, {}, {}, &given)[0];
}

TEST(CopyBounds, HoldOnlyCertainIndicesToTheirElements) {
  for (const char* op_type : {"Gather", "GatherElements"}) {
    const Bound bound = with_uncertain_input({op_type, {floats({10, 20, 30}), int64s({0, 2})}}, 1,
                                             {{0, 0}, {1, 2}});
    EXPECT_TRUE(encloses(bound.range(0), 10) && !bound.range(0).contains(20));
    EXPECT_TRUE(encloses(bound.range(1), 20) && encloses(bound.range(1), 30));
  }
}

TEST(CopyBounds, AreUndefinedUnderAnUncertainSettingOrAnIndexThatMayLieOutside) {
  const Single slice{"Slice", {floats({1, 2, 3}), int64s({1}), int64s({3})}};
  EXPECT_TRUE(with_uncertain_input(slice, 1, {{0.9, 1.1}}).exact());
  EXPECT_FALSE(with_uncertain_input(slice, 1, {{0, 1}}).range(0).bounded());
  EXPECT_FALSE(with_uncertain_input({"Gather", {floats({1, 2}), int64s({1})}}, 1, {{1, 2}})
                   .range(0)
                   .bounded());
}

TEST(CopyBounds, LetAnUncertainIndexOfOneHotOrScatterDecideNothing) {
  const Bound hot =
      with_uncertain_input({"OneHot", {int64s({1}), int64s({4}), floats({0, 1})}}, 0, {{1, 3}});
  EXPECT_TRUE(!hot.range(0).contains(1) && encloses(hot.range(1), 0) && encloses(hot.range(2), 1));
  EXPECT_FALSE(with_uncertain_input({"ScatterElements", {floats({1, 2}), int64s({0}), floats({5})}},
                                    1, {{0, 1}})
                   .range(1)
                   .bounded());
}

}  // namespace
}  // namespace opdiff::testing
