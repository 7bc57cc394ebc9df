#include "fuzz/case/features.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/activation.h"

namespace opdiff {
namespace {

// A function may be right with a given alpha, and wrong with its default.
bool has_default_alpha(std::string_view function) {
  return activation_named(function).default_alpha.has_value();
}
std::string at_default(std::string_view function) { return fmt::format("{}()", function); }

bool is_feature(const Key& key) {
  return (key.role == KeyRole::kAttribute || key.role == KeyRole::kOperand) &&
         !is_one_of(key.name, {"starts", "ends", "begin", "end", "size", "gain"});
}

}  // namespace

Features all_features(const Strings& families, Format format) {
  Features features;
  for (const StageKind& kind : all_stage_kinds()) {
    const std::string family(kind.family);
    if (family.empty() || format_of(kind.name) != format ||
        (!families.empty() && !contains(families, family)))
      continue;
    for (const Key& key : kind.keys) {
      if (!is_feature(key)) continue;
      if (key.choices.empty()) features.insert({family, std::string(key.name)});
      for (const std::string_view choice : key.choices) {
        if (choice != key.implied)
          features.insert({family, std::string(key.name), std::string(choice)});
        if (key.name == "activations" && has_default_alpha(choice))
          features.insert({family, "activations", at_default(choice)});
      }
    }
  }
  return features;
}

Features features_of(const Stage& stage) {
  Features features;
  const std::string family(stage_kind(stage.op).family);
  for (const Key& key : stage.keys()) {
    if (family.empty() || !is_feature(key) || stage.text(key.name, key.implied) == key.implied)
      continue;
    for (const std::string& value : key.choices.empty() ? Strings{""} : stage.words(key.name)) {
      const bool defaults =
          key.name == "activations" && has_default_alpha(value) && !stage.has("activation_alpha");
      features.insert({family, std::string(key.name), defaults ? at_default(value) : value});
    }
  }
  return features;
}

Features features_in(const Spec& spec) {
  Features features = forms_of(spec);
  for (const Stage& stage : spec.stages) features.merge(features_of(stage));
  return features;
}

Features forms_of(const Spec& spec) {
  const std::string family = spec.family();
  Features forms;
  for (const char* key : {"type", "params", "quantization", "qdq"}) {
    if (spec.common.has(key)) forms.insert({family, key, spec.common.text(key)});
  }
  for (const char* key : {"dynamic", "calls", "int32_bias"}) {
    if (spec.common.has(key)) forms.insert({family, key});
  }
  if (spec.stages.size() > 1) forms.insert({family, "graphs"});
  for (const Stage& stage : spec.stages) {
    if (stage.has("roi_type")) forms.insert({family, "roi_type", stage.text("roi_type")});
    if (stage.op == "upsample") forms.insert({family, "upsample"});
    if (stage.has("form")) forms.insert({family, "form", stage.text("form")});
    if (stage.op.starts_with("tfl.resize"))
      forms.insert({family, "mode", stage.op.substr(stage.op.find('_') + 1)});
    if (stage.has("layers")) forms.insert({family, "layers"});
  }
  return forms;
}

std::optional<Format> sole_format_of(const Feature& form) {
  const bool is_integer_layer = form.key == "type" && is_recurrent(form.family) &&
                                form.value.find("int") != std::string::npos;
  if (is_integer_layer || is_one_of(form.key, {"quantization", "form"}) ||
      is_one_of(form.text(), {"mode=bilinear", "mode=nearest"}))
    return Format::kTflite;
  const bool is_onnx_type =
      form.key == "type" &&
      !is_one_of(form.value, {"int8", "uint8", "int16", "int32", "int64", "bool"});
  if (is_onnx_type || form.family == "rnn" ||
      is_one_of(form.text(), {"params=frozen", "params=node"}) ||
      is_one_of(form.key, {"qdq", "int32_bias", "roi_type", "upsample"}))
    return Format::kOnnx;
  return std::nullopt;
}

}  // namespace opdiff
