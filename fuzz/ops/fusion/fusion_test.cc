#include "fuzz/case/build.h"
#include "fuzz/case/line.h"
#include "fuzz/faults/hypothesis.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

bool allows_result(const Case& test, const Tensor& result) {
  const Bound bound = bound_graph(test.graph, test.calls[0], {})[0];
  if (bound.nominal().shape() != result.shape()) return false;
  for (int64_t at = 0; at < result.size(); ++at) {
    if (!bound.range(at).contains(result.real_at(at))) return false;
  }
  return true;
}

// Whether a backend may compute the line `fused` in place of `written`.
bool may_fuse(const std::string& written, const std::string& fused) {
  const std::string shape = " shape=3,4,12";
  return allows_result(build(parse_line(written + shape)).test,
                       build(parse_line(fused + shape)).expected[0][0]);
}

TEST(Fusion, AFormulaMayBecomeItsOperatorButNoNearMissMay) {
  const std::map<std::string, std::string> operators{
      {"activation_formula function=gelu", "gelu"},
      {"activation_formula function=gelu order=gate reciprocal=1", "gelu"},
      {"activation_formula function=tanh_gelu order=input", "gelu approximate=tanh"},
      {"activation_formula function=fast_gelu", "gelu approximate=tanh"},
      {"activation_formula function=swish alpha=1.702", "swish alpha=1.702"},
      {"activation_formula function=exp_swish", "swish"},
      {"activation_formula function=mish", "mish"},
      {"activation_formula function=softplus", "softplus"},
      {"activation_formula function=hard_swish limits=relu", "hardswish"},
      {"activation_formula function=softsign", "softsign"},
      {"activation_formula function=leaky", "leakyrelu alpha=0.1"},
      {"activation_formula function=prelu", "leakyrelu alpha=0.1"},
      {"tfl.activation_formula function=tanh_gelu", "gelu approximate=tanh"},
      {"norm_formula function=layer axes=1,2 epsilon=0.1 scale=1 bias=1",
       "layernormalization axis=1 epsilon=0.1 bias=1"},
      {"tfl.norm_formula function=rms divide=reciprocal epsilon=0.1 scale=1",
       "rmsnormalization epsilon=0.1"}};
  for (const auto& [formula, op] : operators) {
    EXPECT_TRUE(may_fuse(formula, op)) << formula;
    EXPECT_TRUE(may_fuse(formula + " expose=1", op)) << formula;
    for (const char* miss : {" nudge=1", " spread=1", " lift=1", " foreign=1"})
      EXPECT_FALSE(may_fuse(formula + miss, op)) << formula << miss;
  }
}

TEST(Fusion, OnlyOperandsThatCommuteMayBeSwapped) {
  const std::string fused = "layernormalization";
  EXPECT_FALSE(may_fuse("norm_formula scale=1 swap=1", fused));  // the Sub
  EXPECT_TRUE(may_fuse("norm_formula scale=1 swap=3", fused));   // the Add of epsilon
  EXPECT_THAT(error_of([] { return build(parse_line("norm_formula shape=2,9 swap=5")); }),
              HasSubstr("swap is 5, but the formula has 4"));
}

// The fused kernel starts its sum from the shift, which is far larger than the scaled products.
TEST(Fusion, AMulAndAnAddMayBeFoldedIntoTheConvolutionBeforeThem) {
  const Case test =
      build(parse_line("conv shape=1,200,64 kernel_shape=1 then arithmetic function=mul "
                       "value=1e-05 then arithmetic value=1.1"))
          .test;
  const std::span<const float> x = test.calls[0].at("X").values<float>();
  const std::span<const float> w = test.graph.constants.at("W").values<float>();
  std::vector<double> folded;
  for (size_t place = 0; place < 64; ++place) {
    float sum = 1.1F;
    for (size_t channel = 0; channel < 200; ++channel)
      sum += w[channel] * 1e-5F * x[channel * 64 + place];
    folded.push_back(sum);
  }
  EXPECT_TRUE(allows_result(test, Tensor::from_reals(ElementType::kFloat32, {1, 1, 64}, folded)));
  EXPECT_FALSE(allows_result(
      test, Tensor::from_reals(ElementType::kFloat32, {1, 1, 64}, std::vector(64, 1.1001))));
}

TEST(Fusion, EachSuspectedFaultComputesTheRewrittenModel) {
  const auto check = [](std::string_view id, const std::string& line,
                        const std::string& rewritten) {
    const auto fault = std::ranges::find(all_hypotheses(), id,
                                         [](const FaultHypothesis& each) { return each.cause.id; });
    const BuiltCase built = build(parse_line(line));
    Graph graph = built.test.graph;
    const NamedTensors values = evaluate_all(graph, built.test.calls[0]);
    for (Node& node : graph.nodes) {
      if (contains(fault->op_types, node.op_type)) fault->edit({graph, node, values, {}, {}});
    }
    const Tensors faulty = evaluate(graph, built.test.calls[0]);
    EXPECT_NE(faulty, built.expected[0]) << id;
    EXPECT_EQ(faulty, build(parse_line(rewritten)).expected[0]) << id;
  };
  check("fusion.pad_folded",
        "pad shape=1,2,4,5 pads=2,0,0,1 axes=3,-2 then averagepool kernel_shape=3,3",
        "averagepool shape=1,2,4,5 kernel_shape=3,3 pads=0,2,1,0");
  check("fusion.casts_merged", "casts shape=9 via=int8", "casts shape=9");
  check("fusion.exponent_is_two", "norm_formula shape=2,9 nudge=1", "norm_formula shape=2,9");
}

TEST(Fusion, AChainOfSeveralFamiliesCountsForIt) {
  EXPECT_EQ(parse_line("pad shape=1,1,3 pads=0,0,1,0,0,1 then averagepool kernel_shape=2").family(),
            "fusion");
  EXPECT_EQ(parse_line("conv shape=1,1,3 kernel_shape=2 then conv kernel_shape=2").family(),
            "conv");
}

}  // namespace
}  // namespace opdiff::testing
