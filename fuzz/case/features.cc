#include "fuzz/case/features.h"

#include "fuzz/generate/op_words.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// A key that says how the model is written counts among the forms.
bool changes_result(const Key& key) {
  return key.is_feature && key.role != KeyRole::kForm && key.role != KeyRole::kSize;
}

bool is_like_absent(const Key& key, std::string_view value) {
  return value == key.implied || (key.kind == ValueKind::kWord && contains(key.neutral, value));
}

bool has_form(const StageKind& kind, const Feature& form) {
  const Key* key = find_key(kind.keys, form.key);
  return (kind.form.first == form.key && kind.form.second == form.value) ||
         (key && key->is_feature && !changes_result(*key));
}

std::optional<Format> sole_format_of_common_key(const Feature& form, bool is_of_sequence) {
  if (form.key == "type") {
    const std::optional<ElementType> type = type_named(form.value);
    if (type && is_of_sequence && info(*type).is_integer()) return Format::kTflite;
    return type && contains(kTfliteTypes, *type) ? std::nullopt : std::optional(Format::kOnnx);
  }
  if (form.key == "quantization") return Format::kTflite;
  if (is_one_of(form.text(), {"params=frozen", "params=node"}) ||
      is_one_of(form.key, {"qdq", "int32_bias"}))
    return Format::kOnnx;
  return std::nullopt;
}

}  // namespace

Features all_features(const Strings& families, Format format) {
  Features features;
  for (const StageKind* named : stages_named(families, format)) {
    const StageKind& kind = *named;
    for (const Key& key : kind.keys) {
      if (!changes_result(key)) continue;
      const std::string name(key.name);
      if (key.choices.empty()) features.insert({kind.family, name});
      for (const std::string_view choice : key.choices) {
        if (is_like_absent(key, choice)) continue;
        features.insert({kind.family, name, std::string(choice)});
        if (key.feature_of)
          features.insert(
              {kind.family, name, key.feature_of(Stage(kind.name), std::string(choice))});
      }
    }
  }
  return features;
}

Features features_of(const Stage& stage) {
  Features features;
  const StageKind& kind = stage.kind();
  for (const Key& key : kind.keys) {
    if (kind.family.empty() || !changes_result(key) ||
        is_like_absent(key, stage.text(key.name, key.implied)))
      continue;
    for (const std::string& value : key.choices.empty() ? Strings{""} : stage.words(key.name))
      features.insert({kind.family, std::string(key.name),
                       key.feature_of ? key.feature_of(stage, value) : value});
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
    const StageKind& kind = stage.kind();
    if (!kind.form.first.empty())
      forms.insert({family, std::string(kind.form.first), std::string(kind.form.second)});
    for (const Key& key : kind.keys) {
      if (key.is_feature && !changes_result(key) && stage.has(key.name))
        forms.insert(
            {family, std::string(key.name), key.choices.empty() ? "" : stage.text(key.name)});
    }
  }
  return forms;
}

std::optional<Format> sole_format_of(const Feature& form) {
  std::set<Format> with_family;
  std::set<Format> with_form;
  bool is_of_sequence = false;
  for (const StageKind& kind : all_stage_kinds()) {
    if (kind.family != form.family) continue;
    with_family.insert(format_of(kind.name));
    if (has_form(kind, form)) with_form.insert(format_of(kind.name));
    is_of_sequence = kind.sequence_form != nullptr;
  }
  if (with_family.size() == 1) return *with_family.begin();
  if (with_form.size() == 1) return *with_form.begin();
  return sole_format_of_common_key(form, is_of_sequence);
}

}  // namespace opdiff
