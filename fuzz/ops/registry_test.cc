// These hold for every registered family, so a new operator is tested without a test of its own.
#include "fuzz/ops/registry.h"

#include "fuzz/case/as_line.h"
#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "fuzz/generate/op_words.h"
#include "fuzz/shrink/simplify.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

class EveryFamily : public ::testing::TestWithParam<std::string> {
 protected:
  // In each format that has the family. Half are from the tour of features, and half from after it.
  static std::vector<Spec> some_cases(uint64_t count) {
    std::vector<Spec> specs;
    for (const Format format : {Format::kOnnx, Format::kTflite}) {
      for (uint64_t i = 0; find_family(GetParam())->in(format).single && i < count; ++i)
        specs.push_back(campaign_case(11, i % 2 == 0 ? i : 1000 + i, {GetParam()}, {format}));
    }
    return specs;
  }
};

INSTANTIATE_TEST_SUITE_P(Cases, EveryFamily, ::testing::ValuesIn(family_names()),
                         [](const auto& instance) {
                           std::string name = instance.param;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

TEST_P(EveryFamily, DrawsValidCasesThatReplayFromTheirLines) {
  for (const Spec& spec : some_cases(100)) {
    ASSERT_EQ(parse_line(to_line(spec)), spec) << to_line(spec);
    ASSERT_EQ(error_of([&] { return build(spec); }), "(no error)") << to_line(spec);
    if (spec.stages.size() == 1 && !spec.stages[0].kind().family.empty()) {
      ASSERT_THAT(families_counted_for(GetParam(), spec.format()),
                  ::testing::Contains(spec.family()));
    }
  }
}

// An unbounded range contains anything, so most elements must have one that a wrong value misses.
TEST_P(EveryFamily, HasBoundsThatHoldTheReferenceAndExcludeAWrongValue) {
  int64_t cases = 0;
  int64_t tight_cases = 0;
  for (const Spec& spec : some_cases(150)) {
    // Integer TFLite cases have a test of their own, for each profile.
    if (spec.format() == Format::kTflite && spec.type() != ElementType::kFloat32) continue;
    const BuiltCase built = build(spec);
    const Tensors& expected = built.expected[0];
    const Bounds bounds = bound_graph(built.test.graph, built.test.calls[0], {}, {}, expected);
    bool is_tight = true;
    for (size_t k = 0; k < bounds.size(); ++k) {
      if (bounds[k].exact()) {
        ASSERT_EQ(bounds[k].nominal(), expected[k]) << to_line(spec);
        continue;
      }
      const double allowed_share = expected[k].type_info().bits == 16 ? 0.25 : 0.01;
      for (int64_t at = 0; at < expected[k].size(); ++at) {
        const double value = expected[k].real_at(at);
        ASSERT_TRUE(bounds[k].range(at).contains(value)) << to_line(spec);
        if (expected[k].type_info().is_float())
          is_tight &= !bounds[k].range(at).contains(value + allowed_share * (1 + std::abs(value)));
      }
    }
    ++cases;
    tight_cases += is_tight ? 1 : 0;
  }
  EXPECT_GE(tight_cases, cases * 9 / 10);
}

TEST_P(EveryFamily, ShrinksToATinyCase) {
  for (Spec spec : some_cases(20)) {
    const auto is_valid = [](const Spec& candidate) {
      return build_if_valid(candidate).has_value();
    };
    for (int steps = 0;; ++steps) {
      ASSERT_LT(steps, 200) << to_line(spec);
      const std::vector<Spec> simpler = simplifications(spec, build(spec).shapes);
      const auto next = std::ranges::find_if(simpler, is_valid);
      if (next == simpler.end()) break;
      spec = *next;
    }
    EXPECT_EQ(spec.stages.size(), 1) << to_line(spec);
    EXPECT_LE(build(spec).expected[0][0].size(), 4) << to_line(spec);
  }
}

TEST_P(EveryFamily, ReadsASingleNodeBackAsALineOfTheSameShapes) {
  int64_t read_back = 0;
  bool is_readable = false;
  for (const Spec& spec : some_cases(40)) {
    const BuiltCase built = build(spec);
    is_readable |= spec.stages.size() == 1 && spec.stages[0].kind().reads_nodes;
    const std::optional<Spec> line = as_line(built.test);
    const std::optional<BuiltCase> again = line ? build_if_valid(*line) : std::nullopt;
    if (!again || built.test.graph.nodes.size() != 1) continue;
    ++read_back;
    EXPECT_EQ(line->stages[0].op, spec.stages[0].op);
    // A node does not tell which of its operands was the data.
    const size_t first = spec.stages[0].has("side") ? 1 : 0;
    for (size_t k = first; k < built.shapes.size(); ++k)
      EXPECT_EQ(again->shapes.at(k), built.shapes[k]) << to_line(spec);
  }
  EXPECT_EQ(read_back > 10, is_readable) << read_back;
}

TEST(Registry, AnUnknownStageOrFamilyIsAnError) {
  EXPECT_THAT(error_of([] { return parse_line("no_such_operator shape=2"); }),
              HasSubstr("there is no operator 'no_such_operator'"));
  EXPECT_THAT(error_of([] { return campaign_case(0, 0, {"no_such_operator"}); }),
              HasSubstr("there are no cases of no_such_operator"));
}

TEST(Registry, EachStageBelongsToAFamilyThatExistsAndHasItsOwnName) {
  std::set<std::string> names;
  for (const StageKind& kind : all_stage_kinds()) {
    EXPECT_TRUE(names.insert(kind.name).second) << kind.name;
    EXPECT_TRUE(kind.family.empty() || find_family(kind.family)) << kind.name;
    EXPECT_EQ(kind.build.index(), format_of(kind.name) == Format::kOnnx ? 0 : 1) << kind.name;
  }
}

}  // namespace
}  // namespace opdiff::testing
