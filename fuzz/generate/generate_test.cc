#include "fuzz/generate/generate.h"

#include <rapidcheck.h>

#include <boost/crc.hpp>

#include "fuzz/case/build.h"
#include "fuzz/case/features.h"
#include "fuzz/case/line.h"
#include "fuzz/shrink/simplify.h"
#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/ops/resize/readings.h"
#include "reference_ops/test_support.h"
#include "targets/formats/tflite/model.h"

namespace opdiff::testing {
namespace {

bool lies_inside(const Bounds& bounds, const Tensors& outputs) {
  return std::ranges::equal(bounds, outputs, [](const Bound& bound, const Tensor& output) {
    for (int64_t at = 0; !bound.exact() && at < output.size(); ++at) {
      if (!bound.range(at).contains(output.real_at(at))) return false;
    }
    return !bound.exact() || bound.nominal() == output;
  });
}

// If this fails, seeds draw other cases than before: raise kGeneratorVersion, and add its digest.
TEST(Generate, TheCasesOfASeedChangeOnlyWithTheGeneratorsVersion) {
  const std::map<int, uint32_t> digests{{1, 0xb65b31ba}, {2, 0x05b3fe0b}};
  for (int version = 1; version <= kGeneratorVersion; ++version) {
    boost::crc_32_type digest;
    for (const Format format : {Format::kOnnx, Format::kTflite}) {
      for (uint64_t i = 0; i < 1500; ++i) {
        const std::string line =
            to_line(campaign_case(0, i, {}, {.format = format, .generator_version = version}));
        digest.process_bytes(line.data(), line.size());
      }
    }
    EXPECT_EQ(digest.checksum(), digests.at(version)) << version;
  }
}

TEST(Generate, EveryCaseIsValidAndReplaysFromItsLine) {
  for (uint64_t i = 0; i < 3000; ++i) {
    const Spec spec = campaign_case(7, i, {});
    ASSERT_EQ(parse_line(to_line(spec)), spec) << to_line(spec);
    ASSERT_EQ(error_of([&] { return build(spec); }), "(no error)") << to_line(spec);
  }
}

TEST(Generate, EveryTfliteCaseReplaysFromItsLineAndItsFile) {
  for (uint64_t i = 0; i < 3000; ++i) {
    const Spec spec = campaign_case(7, i, {}, {Format::kTflite});
    ASSERT_EQ(parse_line(to_line(spec)), spec) << to_line(spec);
    const BuiltCase built = build(spec);
    const Graph read = read_tflite(write_tflite(built.test.graph)).graph;
    ASSERT_EQ(evaluate_calls(read, built.test.calls), built.expected) << to_line(spec);
  }
}

TEST(Generate, AScopeHoldsForEveryCase) {
  const Scope scope{Format::kTflite, {ElementType::kInt8}, Profile::kTflm};
  for (uint64_t i = 0; i < 200; ++i) {
    const Spec spec = campaign_case(1, i, {"lstm"}, scope);
    ASSERT_EQ(spec.type(), ElementType::kInt8);
    ASSERT_FALSE(spec.stages[0].has("cifg")) << to_line(spec);
  }
  EXPECT_THAT(error_of([] { return campaign_case(0, 0, {"rnn"}, {Format::kTflite}); }),
              HasSubstr("no TFLite cases of rnn"));
}

// LiteRT's integer projection departs from the formula in ways that docs/profiles.md lists.
TEST(Generate, RoundingCanExplainEveryProfile) {
  for (uint64_t i = 0; i < 2000; ++i) {
    const Spec spec = campaign_case(5, i, {}, {Format::kTflite});
    if (spec.stages[0].has("projection") && spec.type() == ElementType::kInt8) continue;
    const Case test = build(spec).test;
    for (const Profile profile : kProfiles) {
      const std::vector<Tensors> outputs =
          evaluate_if_able(test.graph, test.calls, profile).value_or(std::vector<Tensors>{});
      NamedBounds variables;
      for (size_t call = 0; call < outputs.size(); ++call) {
        const Bounds bounds =
            bound_graph(test.graph, test.calls[call], {}, Readings().with(kInexactBoundary),
                        outputs[call], &variables);
        EXPECT_TRUE(lies_inside(bounds, outputs[call]))
            << name_of(profile) << ": " << to_line(spec);
      }
      if (!follows_profile(test.graph)) break;
    }
  }
}

TEST(Generate, OnlyTheNamedOperators) {
  for (const std::string_view family : core_families()) {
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

}  // namespace
}  // namespace opdiff::testing
