#include "targets/formats/tflite/builtins.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff::tfl {
namespace {

using enum OptionField::Kind;
using enum ElementType;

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

std::map<std::string_view, OptionsTable> make_tables() {
  constexpr std::string_view kAsymmetric = "asymmetric_quantize_inputs";
  const std::vector<OptionField> of_sums{activation(0), {"pot_scale_int16", 1, kByte, 1}};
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
      {"FULLY_CONNECTED",
       {8,
        {activation(0),
         {"weights_format", 1, kByte},
         {"keep_num_dims", 2, kByte},
         {kAsymmetric, 3, kByte}}}},
      {"ADD", {11, of_sums}},
      {"SUB", {28, of_sums}},
      {"MUL", {21, {activation(0)}}},
      {"WHILE", {93, {{"cond", 0, kSubgraph}, {"body", 1, kSubgraph}}}},
  };
}

// Adds the options of common operators that the reference lacks, so that a reproducer with them can
// be written without copying from the user's file.
std::map<std::string_view, OptionsTable> with_other_tables(
    std::map<std::string_view, OptionsTable> tables) {
  const auto windowed = [](std::vector<OptionField> own) {
    append(own, {{"padding", 0, kByte}, {"stride_w", 1, kInt}, {"stride_h", 2, kInt}});
    return own;
  };
  const OptionsTable pool{
      5, windowed({{"filter_width", 3, kInt}, {"filter_height", 4, kInt}, activation(5)})};
  const OptionsTable reducer{27, {{"keep_dims", 0, kByte}}};
  tables.insert({
      {"CONV_2D",
       {1, windowed({activation(3),
                     {"dilation_w_factor", 4, kInt, 1},
                     {"dilation_h_factor", 5, kInt, 1},
                     {"quantized_bias_type", 6, kByte}})}},
      {"DEPTHWISE_CONV_2D",
       {2, windowed({{"depth_multiplier", 3, kInt},
                     activation(4),
                     {"dilation_w_factor", 5, kInt, 1},
                     {"dilation_h_factor", 6, kInt, 1}})}},
      {"TRANSPOSE_CONV", {49, windowed({activation(3), {"quantized_bias_type", 4, kByte}})}},
      {"AVERAGE_POOL_2D", pool},
      {"MAX_POOL_2D", pool},
      {"MEAN", reducer},
      {"SUM", reducer},
      {"REDUCE_MAX", reducer},
      {"IF", {92, {{"then_branch", 0, kSubgraph}, {"else_branch", 1, kSubgraph}}}},
      {"CALL_ONCE", {103, {{"init", 0, kSubgraph}}}},
      {"VAR_HANDLE", {111, {{"container", 0, kText}, {"shared_name", 1, kText}}}},
      {"SOFTMAX", {9, {{"beta", 0, kFloat}}}},
      {"LEAKY_RELU", {75, {{"alpha", 0, kFloat}}}},
      {"DIV", {29, {activation(0)}}},
  });
  return tables;
}

}  // namespace

const OptionsTable& options_of(std::string_view builtin) {
  static const std::map<std::string_view, OptionsTable> tables = with_other_tables(make_tables());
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
