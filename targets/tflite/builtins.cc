#include "targets/tflite/builtins.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff::tfl {
namespace {

using enum OptionField::Kind;
using enum ElementType;

// By code. The gaps are strings, resources and variants.
constexpr std::array<std::optional<ElementType>, 19> kTypes{
    kFloat32, kFloat16,    kInt32,  kUint8, kInt64, {},      kBool,   kInt16, kComplex64, kInt8,
    kFloat64, kComplex128, kUint64, {},     {},     kUint32, kUint16, {},     kBfloat16};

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

}  // namespace

const OptionsTable& options_of(std::string_view builtin) {
  static const std::map<std::string_view, OptionsTable> tables = make_tables();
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
