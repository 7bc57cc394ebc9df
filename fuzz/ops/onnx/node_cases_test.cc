#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "fuzz/generate/op_words.h"
#include "fuzz/ops/registry.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"
#include "reference_ops/test_support.h"

namespace opdiff {

OperatorCases arithmetic_cases();
OperatorCases conversion_cases();
OperatorCases indexing_cases();
OperatorCases product_cases();
OperatorCases quantized_cases();
OperatorCases reduction_cases();
OperatorCases wide_integer_cases();

}  // namespace opdiff

namespace opdiff::testing {
namespace {

std::string refusal_of(std::string_view line) {
  return error_of([&] { return build(parse_line(line)); });
}

TEST(NodeCases, TheBuilderRefusesWhatTheSpecificationLeavesInDoubt) {
  for (const auto& [line, reason] : std::vector<std::pair<std::string_view, std::string>>{
           {"div shape=3 value=0 type=int32", "divided by zero"},
           {"mod shape=3", "floats need fmod=1"},
           {"pow shape=9 value=0.5", "not finite"},
           {"add shape=3 type=int8 opset=13", "needs opset 14"},
           {"cast shape=9 to=uint8", "cannot hold"},
           {"gemm shape=2,2 alpha=0.5 type=int32", "does not say"},
           {"reducemax shape=0,2", "must not be empty"},
           {"reducel2 shape=2 noop_with_empty_axes=1", "leaves open"},
           {"scatterelements shape=2 n=3", "without a reduction"},
           {"nonzero shape=4 calls=2", "need dynamic=1"},
           {"dynamicquantizelinear shape=0", "all zero"}})
    EXPECT_THAT(refusal_of(line), HasSubstr(reason)) << line;
}

TEST(NodeCases, AStageTakesTheTypeThatTheStageBeforeGives) {
  const BuiltCase built =
      build(parse_line("cast shape=2,3 to=int64 values=large then mul other_rank=1 then clip min=0 "
                       "then reducesum axes=0 keepdims=0"));
  EXPECT_EQ(built.expected[0][0].describe(), "int64[3]");
}

// Whether some input has an integer that a float64 cannot hold.
bool has_integer_past_53_bits(const Spec& spec) {
  if (spec.type() != ElementType::kInt64) return false;
  const Ints values = build(spec).test.calls[0].at("X").ints();
  return std::ranges::any_of(
      values, [](int64_t value) { return value / (int64_t{1} << 53) != 0 && value % 2 != 0; });
}

TEST(NodeCases, WideIntegersAreCommon) {
  for (const char* word : {"slice", "transpose", "resize", "div", "less", "reducesum", "gather",
                           "matmul", "topk", "cast"}) {
    int count = 0;
    for (uint64_t i = 0; i < 400; ++i)
      count += has_integer_past_53_bits(campaign_case(3, 2000 + i, {word})) ? 1 : 0;
    EXPECT_GE(count, 4) << word;
  }
}

// Whether the fault gives the case another result, which is valid.
bool changes_case(const FaultHypothesis& fault, const BuiltCase& built) {
  const NamedTensors& inputs = built.test.calls[0];
  Graph graph = built.test.graph;
  const NamedTensors values = evaluate_all(graph, inputs);
  if (!fault.edit({graph, graph.nodes.back(), values, {}, {}})) return false;
  Tensors outputs;
  return error_of([&] { return outputs = evaluate(graph, inputs); }) == "(no error)" &&
         outputs != built.expected[0];
}

TEST(NodeCases, EachFaultOfAnOperatorShowsInSomeOfItsCases) {
  Hypotheses faults;
  for (const auto make : {arithmetic_cases, conversion_cases, indexing_cases, product_cases,
                          quantized_cases, reduction_cases, wide_integer_cases})
    append(faults, make().faults);
  for (const FaultHypothesis& fault : faults) {
    // The other groups are derived for every operator, whether they can show in it or not.
    if (fault.group != FaultGroup::kOperator) continue;
    for (const std::string_view op_type :
         fault.op_types.empty() ? OpTypes{"Div", "Slice"} : fault.op_types) {
      bool shows = false;
      for (uint64_t i = 0; !shows && i < 300; ++i)
        shows = changes_case(fault, build(campaign_case(0, i, {std::string(op_type)})));
      EXPECT_TRUE(shows) << op_type << ": " << fault.cause.text;
    }
  }
}

TEST(NodeCases, EveryFeatureOfEveryFamilyIsDrawn) {
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    for (const std::string& name : family_names()) {
      if (find_family(name)->core_rank > 0 || !find_family(name)->in(format).single) continue;
      Features missing = all_features({name}, format);
      for (uint64_t i = 0, cases = 2 * missing.size(); i < cases; i += 2) {
        for (const Feature& feature : features_of(campaign_case(0, i, {name}, {format}).stages[0]))
          missing.erase(feature);
      }
      for (const Feature& feature : missing) ADD_FAILURE() << name << " " << feature.text();
    }
  }
}

// An operator that gains a stage must leave this list.
const std::map<std::string_view, Words> kOperatorsWithoutCases{
    {"it has no input; params=node puts it before every other operator", {"Constant"}},
    {"a case line cannot hold a subgraph", {"If", "Loop", "Scan", "tfl.IF"}},
    {"it is drawn only as the loop of a tfl.gru", {"tfl.WHILE"}},
    {"it is a form of the stage tfl.lstm", {"tfl.LSTM", "tfl.BIDIRECTIONAL_SEQUENCE_LSTM"}},
    {"it has only settings, and models store its result", {"MelWeightMatrix"}}};

TEST(NodeCases, EveryOperatorOfTheReferenceHasCasesOrAReason) {
  std::set<std::string_view> expected;
  for (const auto& entry : kOperatorsWithoutCases)
    expected.insert(entry.second.begin(), entry.second.end());
  std::set<std::string_view> without_cases;
  for (const Operator& op : all_operators()) {
    const auto kinds = all_stage_kinds();
    if (std::ranges::count(kinds, op.op_type, &StageKind::op_type) == 0)
      without_cases.insert(op.op_type);
  }
  EXPECT_EQ(without_cases, expected);
}

}  // namespace
}  // namespace opdiff::testing
