#include "fuzz/generate/generate.h"

#include <rapidcheck.h>

#include "fuzz/build/build.h"
#include "fuzz/features.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/spec/line.h"
#include "reference_ops/graph_bounds.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Generate, EveryCaseIsValidAndReplaysFromItsLine) {
  for (uint64_t i = 0; i < 3000; ++i) {
    const Spec spec = campaign_case(7, i, {});
    ASSERT_EQ(parse_line(to_line(spec)), spec) << to_line(spec);
    ASSERT_EQ(error_of([&] { return build(spec); }), "(no error)") << to_line(spec);
  }
}

TEST(Generate, OnlyTheNamedOperators) {
  for (const std::string_view family : kFamilies) {
    for (uint64_t i = 0; i < 200; ++i)
      ASSERT_EQ(campaign_case(1, i, {std::string(family)}).family(), family);
  }
}

TEST(Generate, EveryFeatureComesEarly) {
  Features missing = all_features({});
  const size_t missing_count = missing.size();
  for (uint64_t i = 0; i < missing_count; ++i) {
    for (const Stage& stage : campaign_case(0, i, {}).stages) {
      for (const Feature& feature : features_of(stage)) missing.erase(feature);
    }
  }
  for (const Feature& feature : missing) ADD_FAILURE() << feature.family << " " << feature.text();
}

TEST(Generate, ShrinkingEndsInATinyCase) {
  for (uint64_t i = 0; i < 100; ++i) {
    auto shrinkable = any_spec({"lstm", "gru"})(rc::Random(i));
    for (int steps = 0; auto simpler = shrinkable.shrinks().next(); ++steps) {
      ASSERT_LT(steps, 200) << to_line(shrinkable.value());
      shrinkable = *simpler;
    }
    EXPECT_LE(build(shrinkable.value()).expected[0][0].size(), 1) << to_line(shrinkable.value());
  }
}

TEST(Generate, TheReferenceLiesInsideItsOwnBounds) {
  for (uint64_t i = 0; i < 1500; ++i) {
    const Spec spec = campaign_case(11, i, {});
    const BuiltCase built = build(spec);
    const Tensors& expected = built.expected[0];
    const Bounds bounds = bound_graph(built.test.graph, built.test.calls[0], {}, {}, expected);
    for (size_t k = 0; k < bounds.size(); ++k) {
      if (bounds[k].exact()) {
        ASSERT_EQ(bounds[k].typical(), expected[k]) << to_line(spec);
      }
      for (int64_t at = 0; !bounds[k].exact() && at < expected[k].size(); ++at) {
        ASSERT_TRUE(bounds[k].range(at).contains(expected[k].real_at(at))) << to_line(spec);
      }
    }
  }
}

}  // namespace
}  // namespace opdiff::testing
