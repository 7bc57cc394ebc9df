#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/test_support.h"
#include "targets/formats/tflite/model.h"

namespace opdiff::testing {
namespace {

class TfliteLayers : public ::testing::TestWithParam<std::string> {
 protected:
  static std::vector<Spec> layer_cases(uint64_t count, std::vector<ElementType> types = {}) {
    const Scope scope{Format::kTflite, std::move(types)};
    std::vector<Spec> specs;
    for (uint64_t i = 0; i < count; ++i)
      specs.push_back(campaign_case(3, 1000 + i, {GetParam()}, scope));
    return specs;
  }
  static std::vector<Spec> integer_layer_cases(uint64_t count) {
    return layer_cases(count, {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16});
  }
};

INSTANTIATE_TEST_SUITE_P(Cases, TfliteLayers,
                         ::testing::Values("conv", "conv_transpose", "pool", "matmul", "svdf"),
                         [](const auto& instance) { return instance.param; });

TEST_P(TfliteLayers, ReplayFromTheirFilesWithoutTheFastPath) {
  for (const Spec& spec : layer_cases(30)) {
    const BuiltCase built = build(spec);
    const Graph read = read_tflite(write_tflite(built.test.graph)).graph;
    const bool is_quick = spec.type() != ElementType::kFloat32;
    ASSERT_EQ(evaluate_calls(read, built.test.calls, {.definition_only = is_quick}), built.expected)
        << to_line(spec);
  }
}

// Naming the accumulator makes the bound come from ONNX's operator on the real values, which
// shares no loop with the integer kernels.
TEST_P(TfliteLayers, EveryProfileLiesWithinTheRoundingOfTheOnnxOperator) {
  const Precision through_onnx{.accumulator = ElementType::kFloat32};
  int64_t elements = 0;
  int64_t narrow = 0;
  for (const Spec& spec : integer_layer_cases(40)) {
    const Case test = build(spec).test;
    const Bound plain = bound_graph(test.graph, test.calls[0], {})[0];
    const Bound lowered = bound_graph(test.graph, test.calls[0], through_onnx)[0];
    for (const Profile profile : kProfiles) {
      const auto outputs = evaluate_if_able(test.graph, std::span(test.calls).first(1), profile);
      for (int64_t at = 0; outputs && at < plain.nominal().size(); ++at) {
        const double value = outputs->at(0).at(0).real_at(at);
        ASSERT_TRUE(encloses(plain.range(at), value) && encloses(lowered.range(at), value))
            << name_of(profile) << ": " << to_line(spec);
        ++elements;
        narrow += plain.range(at).high - plain.range(at).low <= 2 ? 1 : 0;
      }
    }
  }
  EXPECT_GT(narrow, elements * 9 / 10);
}

// The seed decides whether an integer SQRT meets a negative input.
TEST(TfliteBuiltins, AreValidWithTheSeedThatTheyAreDrawnWith) {
  const Scope scope{Format::kTflite, {ElementType::kInt8}};
  for (uint64_t index = 0; index < 1500; ++index) {
    const Spec spec = campaign_case(0, index, {"elementwise"}, scope);
    ASSERT_TRUE(build_if_valid(spec)) << to_line(spec);
  }
}

TEST(TfliteHybridLayer, MayQuantiseInEitherWayOrNotAtAllButInNoOther) {
  const std::string line = "tfl.fully_connected shape=3,40 n=20 weights=int8";
  const BuiltCase symmetric = build(parse_line(line));
  const auto allows = [&](const Tensors& outputs) {
    const Bound bound =
        bound_graph(symmetric.test.graph, symmetric.test.calls[0], {}, {}, outputs)[0];
    for (int64_t at = 0; at < outputs[0].size(); ++at) {
      if (!encloses(bound.range(at), outputs[0].real_at(at))) return false;
    }
    return true;
  };
  const Tensors& own = symmetric.expected[0];
  const Tensors other = build(parse_line(line + " asymmetric_quantize_inputs=1")).expected[0];
  EXPECT_NE(own, other);
  EXPECT_TRUE(allows(own) && allows(other));
  Tensors mixed = own;
  for (int64_t at = 0; at < 20; ++at) mixed[0].set_real(at, other[0].real_at(at));
  EXPECT_FALSE(allows(mixed));
}

TEST(TfliteSvdf, RemembersAsManyCallsAsItsMemoryHolds) {
  for (const std::string type : {"float32", "int8"}) {
    const BuiltCase built =
        build(parse_line("tfl.svdf shape=2,5 n=8 memory=3 calls=4 type=" + type));
    const auto from_call = [&](size_t first) {
      return evaluate_calls(built.test.graph, std::span(built.test.calls).subspan(first)).back();
    };
    EXPECT_EQ(from_call(1), built.expected.back());
    EXPECT_NE(from_call(2), built.expected.back());
  }
}

}  // namespace
}  // namespace opdiff::testing
