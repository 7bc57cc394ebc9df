#include "targets/formats/tflite/builtins.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff::tfl {
namespace {

using enum OptionField::Kind;
using enum ElementType;
using Tables = std::map<std::string_view, OptionsTable>;

constexpr std::string_view kAsymmetric = "asymmetric_quantize_inputs";

// The element types, in the order of their codes. The gaps are strings, resources and variants.
constexpr std::array<std::optional<ElementType>, 21> kTypes{
    kFloat32, kFloat16,   kInt32,  kUint8,   kInt64,      {},      kBool,
    kInt16,   kComplex64, kInt8,   kFloat64, kComplex128, kUint64, {},
    {},       kUint32,    kUint16, kInt4,    kBfloat16,   kInt2,   kUint4};

OptionField activation(int id) {
  return {"fused_activation_function",
          id,
          kByte,
          0,
          {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"}};
}

std::vector<OptionField> lstm_fields(std::vector<OptionField> own) {
  append(own, {activation(0), {"cell_clip", 1, kFloat}, {"proj_clip", 2, kFloat}});
  return own;
}

// The padding is a number, as in the file: 0 is SAME and 1 is VALID.
std::vector<OptionField> window_fields(std::vector<OptionField> own) {
  append(own, {{"padding", 0, kByte}, {"stride_w", 1, kInt}, {"stride_h", 2, kInt}});
  return own;
}

Tables recurrent_tables() {
  return {
      {"UNIDIRECTIONAL_SEQUENCE_LSTM",
       {71, lstm_fields({{"time_major", 3, kByte},
                         {kAsymmetric, 4, kByte},
                         {"diagonal_recurrent_tensors", 5, kByte}})}},
      {"BIDIRECTIONAL_SEQUENCE_LSTM",
       {69,
        lstm_fields(
            {{"merge_outputs", 3, kByte}, {"time_major", 4, kByte, 1}, {kAsymmetric, 5, kByte}})}},
      {"LSTM",
       {14,
        lstm_fields({{"kernel_type", 3, kByte, 0, {"FULL", "BASIC"}}, {kAsymmetric, 4, kByte}})}},
      {"SVDF", {6, {{"rank", 0, kInt}, activation(1), {kAsymmetric, 2, kByte}}}},
  };
}

Tables movement_tables() {
  return {
      {"SLICE", {48}},
      {"STRIDED_SLICE",
       {32,
        {{"begin_mask", 0, kInt},
         {"end_mask", 1, kInt},
         {"ellipsis_mask", 2, kInt},
         {"new_axis_mask", 3, kInt},
         {"shrink_axis_mask", 4, kInt},
         {"offset", 5, kByte}}}},
      {"TRANSPOSE", {26}},
      {"RESIZE_BILINEAR", {15, {{"align_corners", 2, kByte}, {"half_pixel_centers", 3, kByte}}}},
      {"RESIZE_NEAREST_NEIGHBOR",
       {74, {{"align_corners", 0, kByte}, {"half_pixel_centers", 1, kByte}}}},
      {"RESHAPE", {17, {{"new_shape", 0, kInts}}}},
      {"SQUEEZE", {30, {{"squeeze_dims", 0, kInts}}}},
      {"CONCATENATION", {10, {{"axis", 0, kInt}, activation(1)}}},
      {"SPLIT", {35, {{"num_splits", 0, kInt}}}},
      {"SPLIT_V", {79, {{"num_splits", 0, kInt}}}},
      {"PACK", {59, {{"values_count", 0, kInt}, {"axis", 1, kInt}}}},
      {"UNPACK", {64, {{"num", 0, kInt}, {"axis", 1, kInt}}}},
      {"GATHER", {23, {{"axis", 0, kInt}, {"batch_dims", 1, kInt}}}},
      {"MIRROR_PAD", {77, {{"mode", 0, kByte, 0, {"REFLECT", "SYMMETRIC"}}}}},
      {"SPACE_TO_DEPTH", {19, {{"block_size", 0, kInt}}}},
      {"DEPTH_TO_SPACE", {94, {{"block_size", 0, kInt}}}},
      {"ONE_HOT", {61, {{"axis", 0, kInt}}}},
  };
}

Tables layer_tables() {
  const OptionsTable pool{
      5, window_fields({{"filter_width", 3, kInt}, {"filter_height", 4, kInt}, activation(5)})};
  return {
      {"FULLY_CONNECTED",
       {8,
        {activation(0),
         {"weights_format", 1, kByte},
         {"keep_num_dims", 2, kByte},
         {kAsymmetric, 3, kByte},
         {"quantized_bias_type", 4, kByte}}}},
      {"BATCH_MATMUL", {101, {{"adj_x", 0, kByte}, {"adj_y", 1, kByte}, {kAsymmetric, 2, kByte}}}},
      {"CONV_2D",
       {1, window_fields({activation(3),
                          {"dilation_w_factor", 4, kInt, 1},
                          {"dilation_h_factor", 5, kInt, 1},
                          {"quantized_bias_type", 6, kByte}})}},
      {"DEPTHWISE_CONV_2D",
       {2, window_fields({{"depth_multiplier", 3, kInt},
                          activation(4),
                          {"dilation_w_factor", 5, kInt, 1},
                          {"dilation_h_factor", 6, kInt, 1}})}},
      {"TRANSPOSE_CONV", {49, window_fields({activation(3), {"quantized_bias_type", 4, kByte}})}},
      {"AVERAGE_POOL_2D", pool},
      {"MAX_POOL_2D", pool},
      {"L2_POOL_2D", pool},
      {"SOFTMAX", {9, {{"beta", 0, kFloat}}}},
      {"L2_NORMALIZATION", {12, {activation(0)}}},
      {"LOCAL_RESPONSE_NORMALIZATION",
       {13, {{"radius", 0, kInt}, {"bias", 1, kFloat}, {"alpha", 2, kFloat}, {"beta", 3, kFloat}}}},
  };
}

Tables arithmetic_tables() {
  const std::vector<OptionField> of_sums{activation(0), {"pot_scale_int16", 1, kByte, 1}};
  const OptionsTable reducer{27, {{"keep_dims", 0, kByte}}};
  return {
      {"ADD", {11, of_sums}},
      {"SUB", {28, of_sums}},
      {"MUL", {21, {activation(0)}}},
      {"DIV", {29, {activation(0)}}},
      {"LEAKY_RELU", {75, {{"alpha", 0, kFloat}}}},
      {"GELU", {116, {{"approximate", 0, kByte}}}},
      {"MEAN", reducer},
      {"SUM", reducer},
      {"REDUCE_MAX", reducer},
      {"REDUCE_MIN", reducer},
      {"REDUCE_PROD", reducer},
      {"REDUCE_ANY", reducer},
      {"REDUCE_ALL", reducer},
      // The output's type is given by its code: 2 is int32 and 4 is int64.
      {"ARG_MAX", {40, {{"output_type", 0, kByte}}}},
      {"ARG_MIN", {57, {{"output_type", 0, kByte}}}},
      {"SHAPE", {55, {{"out_type", 0, kByte}}}},
      {"CAST", {37, {{"in_data_type", 0, kByte}, {"out_data_type", 1, kByte}}}},
      {"CUMSUM", {102, {{"exclusive", 0, kByte}, {"reverse", 1, kByte}}}},
  };
}

Tables control_tables() {
  return {
      {"WHILE", {93, {{"cond", 0, kSubgraph}, {"body", 1, kSubgraph}}}},
      {"IF", {92, {{"then_branch", 0, kSubgraph}, {"else_branch", 1, kSubgraph}}}},
      {"CALL_ONCE", {103, {{"init", 0, kSubgraph}}}},
      {"VAR_HANDLE", {111, {{"container", 0, kText}, {"shared_name", 1, kText}}}},
  };
}

Tables all_tables() {
  Tables all;
  for (const auto family :
       {recurrent_tables, movement_tables, layer_tables, arithmetic_tables, control_tables})
    all.merge(family());
  return all;
}

}  // namespace

const OptionsTable& options_of(std::string_view builtin) {
  static const Tables tables = all_tables();
  static const OptionsTable none;
  const auto found = tables.find(builtin);
  return found == tables.end() ? none : found->second;
}

ElementType type_of_code(int code) {
  const std::optional<ElementType> type =
      code >= 0 && code < std::ssize(kTypes) ? kTypes.at(code) : std::nullopt;
  if (!type) fail("TensorType {} is not supported", code);
  return *type;
}

int8_t code_of_type(ElementType type) {
  const auto* found = std::find(kTypes.begin(), kTypes.end(), type);
  OPDIFF_REQUIRE(found != kTypes.end(), "TFLite has no {} data", name_of(type));
  return static_cast<int8_t>(found - kTypes.begin());
}

}  // namespace opdiff::tfl
