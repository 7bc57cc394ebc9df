#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"
#include "targets/formats/tflite/builtins.h"

// The versions are those of LiteRT's converter. Left out are the ones for what opdiff never writes:
// strings, sparse weights, and types of 4 bits or float8.
namespace opdiff::tfl {
namespace {

using enum ElementType;

// The first version whose condition holds, or else 1.
int first_of(std::initializer_list<std::pair<int, bool>> rules) {
  const auto* found = std::ranges::find(rules, true, &std::pair<int, bool>::second);
  return found == rules.end() ? 1 : found->first;
}

struct Signature {
  const Node& node;
  const Graph& graph;

  // An input that is left out has no shape and no scales.
  [[nodiscard]] const Declaration& input(size_t slot) const {
    static const Declaration absent;
    return node.has_input(slot) ? graph.declaration(node.inputs[slot]) : absent;
  }
  [[nodiscard]] const Declaration& output() const { return graph.declaration(node.outputs.at(0)); }
  [[nodiscard]] bool takes(ElementType type, size_t slot = 0) const {
    return node.has_input(slot) && input(slot).type == type;
  }
  [[nodiscard]] bool has(ElementType type) const { return takes(type) || output().type == type; }
  [[nodiscard]] size_t rank(size_t slot = 0) const { return input(slot).shape.size(); }
  [[nodiscard]] size_t scales(size_t slot = 0) const {
    return input(slot).quantization.scales.size();
  }
  [[nodiscard]] bool sets(std::string_view attribute) const {
    return node.get<int64_t>(attribute, 0) != 0;
  }
  // Float data, with int8 weights in that slot.
  [[nodiscard]] bool is_hybrid(size_t slot) const { return takes(kFloat32) && takes(kInt8, slot); }
  [[nodiscard]] bool has_a_scale_for_each(size_t slot, size_t axis) const {
    return axis < rank(slot) && std::cmp_equal(scales(slot), input(slot).shape[axis]);
  }
  [[nodiscard]] bool broadcasts_past_four_axes() const {
    return input(0).shape != input(1).shape && std::max(rank(0), rank(1)) > 4;
  }
};

// For the operators whose version follows from the type of one input. A type that its row does not
// list gives version 1.
int version_by_type(std::string_view name, const Signature& s) {
  struct Row {
    std::string_view names;
    std::map<ElementType, int> versions;
    size_t slot = 0;
  };
  static const std::vector<Row> rows{
      {"RESHAPE SQUEEZE EXPAND_DIMS SHAPE RANK ZEROS_LIKE ONE_HOT WHILE IF LOGICAL_AND LOGICAL_OR "
       "LOGICAL_NOT REDUCE_ANY REDUCE_ALL CUMSUM L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION "
       "HARD_SWISH "
       "PRELU ELU RELU_N1_TO_1 RELU_0_TO_1 NEG SQUARE POW FLOOR CEIL ROUND ADD_N ATAN2 SELECT_V2 "
       "SCATTER_ND",
       {}},
      {"SPLIT_V GREATER LESS_EQUAL SUM LOG_SOFTMAX SQUARED_DIFFERENCE SPACE_TO_DEPTH "
       "DEPTH_TO_SPACE L2_NORMALIZATION",
       {{kInt8, 2}}},
      {"LOGISTIC TANH LESS GREATER_EQUAL AVERAGE_POOL_2D MAX_POOL_2D MEAN REDUCE_MAX REDUCE_MIN "
       "RELU6 RSQRT MIRROR_PAD",
       {{kInt8, 2}, {kInt16, 3}}},
      {"EXP LOG SQRT REDUCE_PROD FLOOR_MOD", {{kInt8, 2}, {kInt16, 2}}},
      {"SIN COS", {{kFloat16, 2}}},
      {"ARG_MAX ARG_MIN", {{kInt8, 2}, {kBool, 3}}},
      {"CONCATENATION", {{kInt8, 2}, {kInt16, 3}, {kUint32, 4}, {kFloat16, 6}}},
      {"EQUAL", {{kInt8, 2}, {kInt16, 5}}},
      {"NOT_EQUAL", {{kInt8, 2}, {kInt16, 4}}},
      {"FILL", {{kBool, 2}, {kInt8, 3}, {kInt16, 3}, {kFloat16, 4}}, 1},
      {"FLOOR_DIV", {{kFloat32, 2}, {kInt8, 3}, {kInt16, 3}}},
      {"GELU", {{kInt8, 2}, {kUint8, 2}, {kFloat16, 3}}},
      {"RANGE", {{kInt64, 2}}},
      {"SIGN", {{kInt32, 2}}},
      {"LEAKY_RELU", {{kInt16, 2}}},
      {"PACK", {{kInt8, 2}, {kInt16, 3}, {kUint32, 4}}},
      {"RELU", {{kInt8, 2}, {kUint8, 2}, {kInt16, 3}}},
      {"REVERSE_V2", {{kBool, 2}, {kInt8, 3}}},
      {"SOFTMAX", {{kInt8, 2}, {kInt16, 3}, {kFloat16, 4}}},
      {"SPLIT", {{kInt8, 2}, {kInt32, 3}, {kInt16, 4}}, 1},
      {"TILE", {{kInt8, 3}}},
      {"UNPACK",
       {{kInt8, 2}, {kUint8, 2}, {kBool, 3}, {kInt16, 4}, {kFloat16, 5}, {kBfloat16, 5}}}};
  static const std::map<std::string, const Row*, std::less<>> by_name = [] {
    std::map<std::string, const Row*, std::less<>> all;
    for (const Row& row : rows) {
      for (const std::string& each : split(row.names, ' ')) all.emplace(each, &row);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  OPDIFF_REQUIRE(found != by_name.end(), "the versions of TFLite's {} are not known", name);
  const Row& row = *found->second;
  const auto version = row.versions.find(s.input(row.slot).type);
  return version == row.versions.end() ? 1 : version->second;
}

int lstm_version(std::string_view name, const Signature& s) {
  if (is_basic_lstm(s.node)) return 2;
  // The converter looks at the input gate's weights here, so a coupled gate leaves version 1.
  const bool hybrid = s.is_hybrid(name == "BIDIRECTIONAL_SEQUENCE_LSTM" ? 1 : 2);
  const bool asymmetric = hybrid && s.sets("asymmetric_quantize_inputs");
  if (name == "LSTM") return first_of({{5, s.takes(kInt16)}, {4, asymmetric}, {3, hybrid}});
  return first_of({{5, s.takes(kInt16)},
                   {4, s.sets("diagonal_recurrent_tensors")},
                   {3, asymmetric},
                   {2, hybrid}});
}

bool multiplies_up(const Signature& s) {
  const Floats& out = s.output().quantization.scales;
  return !out.empty() && s.scales(0) > 0 && s.scales(1) > 0 &&
         s.input(0).quantization.scales[0] * s.input(1).quantization.scales[0] / out[0] >= 1;
}

std::optional<int> arithmetic_version(std::string_view name, const Signature& s) {
  const bool int8 = s.takes(kInt8);
  const bool int16 = s.takes(kInt16);
  const bool plain_int16 = int16 && s.scales() == 0;
  if (is_one_of(name, {"ADD", "SUB"})) {
    const bool any_scale = int16 && s.node.get<int64_t>("pot_scale_int16", 1) == 0;
    const bool int64 = s.takes(kInt64);
    if (name == "SUB")
      return first_of({{5, any_scale}, {4, int64}, {3, s.broadcasts_past_four_axes()}, {2, int8}});
    return first_of(
        {{6, s.takes(kFloat16)}, {5, plain_int16}, {4, int64}, {3, any_scale}, {2, int8}});
  }
  if (name == "MUL") {
    return first_of({{8, s.takes(kFloat16)},
                     {7, plain_int16 || s.takes(kUint32)},
                     {6, s.takes(kComplex64)},
                     {5, s.takes(kInt64)},
                     {4, int16},
                     {3, multiplies_up(s)},
                     {2, int8}});
  }
  if (name == "ABS") {
    return first_of(
        {{5, s.takes(kInt32)}, {4, plain_int16}, {3, int16}, {2, int8 || s.takes(kUint8)}});
  }
  if (name == "DIV") return first_of({{2, s.broadcasts_past_four_axes()}});
  if (is_one_of(name, {"MINIMUM", "MAXIMUM"}))
    return first_of({{4, int16}, {3, s.broadcasts_past_four_axes()}, {2, int8}});
  return std::nullopt;
}

std::optional<int> layer_version(std::string_view name, const Signature& s) {
  if (name == "FULLY_CONNECTED") {
    const bool hybrid = s.is_hybrid(1);
    return first_of({{12, hybrid && s.has_a_scale_for_each(1, 0)},
                     {7, s.takes(kInt16) && s.takes(kInt16, 1)},
                     {6, s.node.inputs.size() == 2},
                     {5, s.sets("keep_num_dims")},
                     {4, s.takes(kInt8) && s.output().type == kInt8},
                     {9, hybrid && s.sets("asymmetric_quantize_inputs")},
                     {3, hybrid},
                     {2, s.sets("weights_format")}});
  }
  if (name == "CONV_2D") {
    const bool grouped =
        s.rank(0) == 4 && s.rank(1) == 4 && s.input(0).shape[3] != s.input(1).shape[3];
    return first_of({{8, s.takes(kInt16) && s.sets("quantized_bias_type")},
                     {6, grouped},
                     {3, s.takes(kInt8)},
                     {5, s.is_hybrid(1) && s.has_a_scale_for_each(1, 0)},
                     {2, s.is_hybrid(1)}});
  }
  if (name == "DEPTHWISE_CONV_2D") {
    const bool dilated = s.node.get<int64_t>("dilation_w_factor", 1) != 1 ||
                         s.node.get<int64_t>("dilation_h_factor", 1) != 1;
    return first_of({{6, s.is_hybrid(1) && s.has_a_scale_for_each(1, 3)},
                     {4, s.is_hybrid(1)},
                     {3, s.takes(kInt8)},
                     {2, dilated}});
  }
  if (is_one_of(name, {"SVDF", "BATCH_MATMUL"})) {
    const bool asymmetric = s.is_hybrid(1) && s.sets("asymmetric_quantize_inputs");
    if (name == "SVDF")
      return first_of({{3, s.takes(kInt8)}, {4, asymmetric}, {2, s.is_hybrid(1)}});
    return first_of({{3, s.takes(kInt16)}, {2, s.takes(kInt8)}, {4, asymmetric}});
  }
  if (name != "TRANSPOSE_CONV") return std::nullopt;
  return first_of({{4, s.node.get<std::string>("fused_activation_function", "NONE") != "NONE"},
                   {3, s.node.has_input(3)},
                   {2, s.takes(kInt8, 1)}});
}

std::optional<int> conversion_version(std::string_view name, const Signature& s) {
  if (name == "QUANTIZE")
    return first_of(
        {{3, s.output().quantization.scales.size() > 1}, {2, s.output().type == kInt16}});
  if (name == "DEQUANTIZE") {
    return first_of({{3, s.takes(kInt16) || s.takes(kFloat16)},
                     {5, s.takes(kInt8) && s.scales() > 1},
                     {2, s.takes(kInt8)}});
  }
  if (name != "CAST") return std::nullopt;
  return first_of({{7, s.has(kBfloat16)},
                   {5, s.has(kFloat64) || s.has(kFloat16)},
                   {4, s.has(kUint16)},
                   {3, s.has(kInt8)},
                   {2, s.has(kUint32)}});
}

std::optional<int> selection_version(std::string_view name, const Signature& s) {
  if (name == "GATHER") {
    return first_of({{6, s.takes(kInt16, 1)},
                     {5, s.sets("batch_dims")},
                     {4, s.takes(kInt16)},
                     {3, s.takes(kBool)},
                     {2, s.takes(kInt8)}});
  }
  if (name == "GATHER_ND")
    return first_of({{5, s.takes(kBool)}, {4, s.takes(kInt16, 1)}, {3, s.takes(kInt16)}});
  if (name == "WHERE") return s.takes(kBool) ? 1 : 2;
  if (name != "SELECT") return std::nullopt;
  // The converter's rules for types look at the condition, so the data's type never counts.
  return first_of({{3, s.rank(0) == 5 || s.rank(1) == 5 || s.rank(2) == 5}});
}

std::optional<int> movement_version(std::string_view name, const Signature& s) {
  if (name == "SLICE") {
    return first_of({{8, s.takes(kFloat16)},
                     {6, s.takes(kUint32)},
                     {5, s.rank() > 4},
                     {4, s.takes(kInt16)},
                     {2, s.takes(kInt8)}});
  }
  if (name == "STRIDED_SLICE") {
    return first_of({{8, s.sets("offset")},
                     {7, s.takes(kUint32)},
                     {6, s.sets("ellipsis_mask") || s.sets("new_axis_mask")},
                     {4, s.rank() > 4},
                     {3, s.takes(kBool)},
                     {2, s.takes(kInt8)}});
  }
  if (name == "TRANSPOSE") {
    return first_of({{9, s.takes(kFloat16)},
                     {8, s.rank() > 6 || s.takes(kBfloat16)},
                     {6, s.rank() == 6},
                     {5, s.takes(kInt16)},
                     {4, s.rank() == 5},
                     {3, s.takes(kBool)},
                     {2, s.takes(kInt8)}});
  }
  if (is_one_of(name, {"SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"}))
    return first_of({{4, s.takes(kInt16)}, {3, s.rank() != 4}, {2, s.takes(kInt8)}});
  if (is_one_of(name, {"PAD", "PADV2"})) {
    return first_of(
        {{5, s.takes(kBool)}, {4, s.rank() > 4}, {3, s.takes(kInt16)}, {2, s.takes(kInt8)}});
  }
  if (name == "BROADCAST_TO") return s.takes(kInt8) || s.takes(kInt16) ? 3 : 2;
  if (!name.starts_with("RESIZE")) return std::nullopt;
  const bool flagged =
      s.sets("half_pixel_centers") || (name != "RESIZE_BILINEAR" && s.sets("align_corners"));
  return first_of({{4, s.takes(kInt16)}, {3, flagged}, {2, s.takes(kInt8)}});
}

}  // namespace

int operator_version(const Node& node, const Graph& graph) {
  const std::string_view name = without_prefix(node.op_type);
  if (name.starts_with(kCustomPrefix)) return 1;
  const Signature signature{node, graph};
  if (name.ends_with("LSTM")) return lstm_version(name, signature);
  for (const auto family : {movement_version, selection_version, arithmetic_version, layer_version,
                            conversion_version}) {
    if (const std::optional<int> version = family(name, signature)) return *version;
  }
  return version_by_type(name, signature);
}

}  // namespace opdiff::tfl
