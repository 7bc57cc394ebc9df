#include "targets/formats/operator_schemas.h"

#include <nlohmann/json.hpp>
#include <regex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "targets/formats/tflite/builtins.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

using Schemas = std::map<std::string, OperatorSchema, std::less<>>;

// ONNX's schemas give these choices only in prose.
Strings onnx_words(const std::string& op, const std::string& attribute) {
  static const std::map<std::string, std::string_view> lists{
      {"auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
      {"direction", "forward reverse bidirectional"},
      {"BitShift.direction", "LEFT RIGHT"},
      {"DepthToSpace.mode", "DCR CRD"},
      {"Gelu.approximate", "none tanh"},
      {"Pad.mode", "constant reflect edge wrap"},
      {"Resize.mode", "nearest linear cubic"},
      {"Resize.nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
      {"Resize.keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
      {"Resize.coordinate_transformation_mode",
       "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
       "tf_half_pixel_for_nn tf_crop_and_resize"}};
  Strings words;
  if (attribute == "activations") {
    for (const ActivationInfo& activation : all_activations()) words.emplace_back(activation.name);
  }
  auto found = lists.find(op + "." + attribute);
  if (found == lists.end()) found = lists.find(attribute);
  return found == lists.end() ? words : split(found->second, ' ');
}

void add_onnx_schemas(Schemas& schemas) {
  const nlohmann::json all = nlohmann::json::parse(embedded_text("rules/onnx_operators.json"));
  for (const auto& op : all.items()) {
    OperatorSchema& schema = schemas[op.key()];
    schema.most_inputs = op.value().at("inputs");
    schema.most_outputs = op.value().at("outputs");
    schema.versions = op.value().at("versions").get<Ints>();
    for (const auto& attribute : op.value().at("attributes").items()) {
      schema.attributes[attribute.key()] = {attribute.value().at("number"),
                                            attribute.value().at("defaults"),
                                            onnx_words(op.key(), attribute.key())};
    }
  }
}

AttributeSchema schema_of_field(const tfl::OptionField& field) {
  using enum tfl::OptionField::Kind;
  if (field.kind == kText || field.kind == kSubgraph) return {};
  if (field.kind == kInts) return {true};
  if (field.words.empty()) return {true, {{0, {std::to_string(field.otherwise)}}}};
  const Strings words(field.words.begin(), field.words.end());
  return {false, {{0, {words.at(field.otherwise)}}}, words, true};
}

void add_tflite_schemas(Schemas& schemas) {
  constexpr int kCodes = 256;
  for (int code = 0; code < kCodes; ++code) {
    const std::string name = tfl::builtin_name(code);
    OperatorSchema& schema = schemas[std::string(kTflitePrefix) + name];
    for (const tfl::OptionField& field : tfl::options_of(name).fields)
      schema.attributes.emplace(field.name, schema_of_field(field));
    // The reader adds these.
    schema.attributes["options"];
    if (name.ends_with("LSTM")) schema.attributes.insert({{"intermediates", {}}, {"scratch", {}}});
  }
}

// Real models have these in the default domain: ONNX's early experiments, ONNX Runtime's own, and
// TensorRT's plug-ins.
bool is_unofficial_onnx_operator(const std::string& name) {
  static const std::regex names(
      "ATen|Affine|ConstantFill|Crop|DynamicSlice|GRUUnit|GivenTensorFill|ImageScaler|"
      "ParametricSoftplus|Scale|ScaledTanh|Memcpy(From|To)Host|SimplifiedLayerNormalization|"
      R"(\w+_TRT)");
  return std::regex_match(name, names);
}

}  // namespace

const Schemas& operator_schemas() {
  static const Schemas schemas = [] {
    Schemas all;
    add_onnx_schemas(all);
    add_tflite_schemas(all);
    return all;
  }();
  return schemas;
}

Strings operators_spelt_like(const std::string& name) {
  const std::string wanted = loose_spelling(without_prefix(name));
  Strings found;
  for (const auto& schema : operator_schemas()) {
    if (loose_spelling(without_prefix(schema.first)) == wanted &&
        (format_of(name) == Format::kOnnx || format_of(schema.first) == Format::kTflite))
      found.push_back(schema.first);
  }
  if (!found.empty()) return found;
  constexpr std::string_view kDefaultDomain = "ai.onnx.";
  if (without_prefix(name).starts_with(tfl::kCustomPrefix))
    return {fmt::format("{}{}", kTflitePrefix, without_prefix(name))};
  if (name.starts_with(kDefaultDomain) && name.rfind('.') + 1 == kDefaultDomain.size())
    return {name.substr(kDefaultDomain.size())};
  const bool has_domain = format_of(name) == Format::kOnnx && contains(name, '.');
  return has_domain || is_unofficial_onnx_operator(name) ? Strings{name} : Strings{};
}

std::optional<Attribute> implied_default(const Node& node, const std::string& attribute,
                                         int64_t rank) {
  if (attribute == "perm") return reversed_axes(rank);
  if (const std::optional<Cell> cell = cell_of(node.op_type); cell && attribute == "activations")
    return default_activations(*cell);
  if (!node.op_type.ends_with("Pool") && node.op_type.find("Conv") == std::string::npos)
    return std::nullopt;
  const int64_t axes = std::max<int64_t>(rank - 2, 1);
  if (is_one_of(attribute, {"strides", "dilations"})) return Ints(axes, 1);
  if (attribute == "output_padding") return Ints(axes, 0);
  const auto automatic = node.attributes.find("auto_pad");
  const bool is_padded =
      automatic != node.attributes.end() && attribute_text(automatic->second).starts_with("SAME");
  if (attribute == "pads" && !is_padded) return Ints(2 * axes, 0);
  return std::nullopt;
}

bool axis_is_of_output(const Node& node) { return node.op_type == "tfl.PACK"; }

std::string loose_spelling(std::string_view name) {
  std::string loose = lower_case(name);
  std::erase(loose, '_');
  return loose;
}

}  // namespace opdiff
