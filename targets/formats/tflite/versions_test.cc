#include "reference_ops/schema/registry.h"
#include "reference_ops/test_support.h"
#include "targets/formats/tflite/builtins.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

int version_of(const std::string& op, const std::vector<Declaration>& inputs,
               const Attributes& attributes = {}) {
  Graph graph;
  Node node{"tfl." + op, {}, {"y"}, attributes};
  for (const Declaration& input : inputs)
    graph.declared.emplace(node.inputs.emplace_back(std::to_string(node.inputs.size())), input);
  graph.declared.emplace("y", inputs.at(0));
  return tfl::operator_version(node, graph);
}

TEST(TfliteVersions, FollowTheTypes) {
  EXPECT_EQ(version_of("SPLIT_V", {{kInt16}}), 1);
  EXPECT_EQ(version_of("SPLIT_V", {{kInt8}}), 2);
  EXPECT_EQ(version_of("SPLIT", {{kInt32}, {kInt32}}), 3);
  EXPECT_EQ(version_of("UNPACK", {{kBool}}), 3);
  EXPECT_EQ(version_of("REVERSE_V2", {{kBool}}), 2);
  EXPECT_EQ(version_of("GATHER", {{kInt16}, {kInt32}}), 4);
  EXPECT_EQ(version_of("FILL", {{kInt32}, {kInt8}}), 3);
  EXPECT_EQ(version_of("CAST", {{kInt8}}), 3);
  EXPECT_EQ(version_of("DEQUANTIZE", {{kFloat16}}), 3);
  EXPECT_EQ(version_of("SVDF", {{kInt8}, {kInt8}}), 3);
  EXPECT_EQ(version_of("GATHER_ND", {{kInt16}, {kInt32}}), 3);
  EXPECT_EQ(version_of("MUL", {{kInt64}, {kInt64}}), 5);
}

TEST(TfliteVersions, FollowShapesScalesAndOptions) {
  const Declaration deep{kFloat32, {1, 1, 1, 1, 2}};
  EXPECT_EQ(version_of("MAXIMUM", {deep, deep}), 1);
  EXPECT_EQ(version_of("MAXIMUM", {deep, {kFloat32}}), 3);
  EXPECT_EQ(version_of("DEQUANTIZE", {{kInt8, {2}, {{1, 2}, {0, 0}}}}), 5);
  EXPECT_EQ(version_of("GATHER", {deep, {kInt32}}, {{"batch_dims", int64_t{1}}}), 5);
  EXPECT_EQ(version_of("ABS", {{kInt16}}), 4);
  EXPECT_EQ(version_of("ABS", {{kInt16, {2}, {{1}, {0}}}}), 3);
  EXPECT_EQ(version_of("SPACE_TO_BATCH_ND", {{kInt8, {1, 4, 1}}}), 3);
  EXPECT_EQ(version_of("SELECT", {{kBool}, deep, deep}), 3);
  EXPECT_EQ(version_of("BATCH_MATMUL", {{kFloat32}, {kInt8}},
                       {{"asymmetric_quantize_inputs", int64_t{1}}}),
            4);
  EXPECT_EQ(version_of("FULLY_CONNECTED", {{kFloat32}, {kInt8}, {kFloat32}}), 3);
}

TEST(TfliteVersions, AreKnownForEveryOperatorOfTheReferenceAndNeverGuessed) {
  for (const Operator& op : all_operators()) {
    if (format_of(op.op_type) != Format::kTflite) continue;
    EXPECT_NO_THROW(version_of(std::string(without_prefix(op.op_type)), {{kFloat32}}))
        << op.op_type;
  }
  EXPECT_THAT(error_of([] { return version_of("SKIP_GRAM", {{kInt8}}); }), HasSubstr("SKIP_GRAM"));
}

}  // namespace
}  // namespace opdiff::testing
