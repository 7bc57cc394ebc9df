#include "fuzz/translate/translate.h"

#include "fuzz/case/build.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

bool only_copies(const Stage& stage) {
  const std::string_view family = stage_kind(stage.op).family;
  return is_one_of(family, {"slice", "transpose"}) ||
         (family == "resize" && stage.op != "tfl.resize_bilinear" &&
          stage.text("mode", "nearest") == "nearest");
}

// The formats differ in corners, such as a start before the first element.
bool agree(const Spec& spec, const BuiltCase& own, const BuiltCase& other) {
  if (std::ranges::all_of(spec.stages, only_copies)) return own.expected == other.expected;
  return is_recurrent(spec.family()) ? spec.type() == ElementType::kFloat32
                                     : own.shapes.back() == other.shapes.back();
}

}  // namespace

bool copy_keys(const KeyValues& from, std::span<const Key> all, KeyValues& to,
               std::initializer_list<std::string_view> keys,
               std::initializer_list<std::string_view> handled) {
  for (const std::string_view key : keys) {
    if (from.has(key)) to.set(key, from.text(key));
  }
  return std::ranges::all_of(all, [&](const Key& key) {
    return from.text(key.name, key.implied) == key.implied || contains(keys, key.name) ||
           contains(handled, key.name);
  });
}

std::optional<Spec> in_format(const Spec& spec, Format format) {
  if (spec.format() == format) return spec;
  Spec other;
  if (!copy_keys(spec.common, common_keys(), other.common,
                 {"type", "values", "params", "dynamic", "calls", "seed"}, {"opset"}))
    return std::nullopt;
  // Only in TFLite does an LSTM's state live from call to call.
  if (spec.family() == "lstm" && spec.common.integer("calls") > 1) return std::nullopt;
  const BuiltCase own = build(spec);
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    Stage stage = spec.stages[k];
    if (stage.op == "resize" && spec.opset() < 11) {
      stage.set("coordinate_transformation_mode", "asymmetric");
      stage.set("nearest_mode", "floor");
    }
    const bool is_last = k + 1 == spec.stages.size();
    if (stage.op == "merge" && k > 0 && is_recurrent(spec.stages[k - 1].op) && !stage.has("branch"))
      continue;
    if (format == Format::kTflite && is_recurrent(stage.op) && !is_last &&
        (spec.stages[k + 1].op != "merge" || stage.batch_first()))
      return std::nullopt;
    std::vector<Stage> stages = format == Format::kTflite
                                    ? tflite_stages_for(stage, own.shapes[k], own.results[k])
                                    : onnx_stages_for(stage, own.shapes[k]);
    if (stages.empty() || (stage.has("branch") && (stages.size() > 1 || is_recurrent(stage.op))))
      return std::nullopt;
    copy_keys(stage, {}, stages.front(), {"shape", "t", "batch", "input"}, {});
    copy_keys(stage, {}, stages.back(), {"keep", "branch"}, {});
    if (format == Format::kOnnx && is_recurrent(stage.op) && !is_last) {
      if (stage.batch_first()) return std::nullopt;
      stages.emplace_back("merge");
    }
    append(other.stages, std::move(stages));
  }
  const std::optional<BuiltCase> built = build_if_valid(other);
  return built && agree(spec, own, *built) ? std::optional(other) : std::nullopt;
}

}  // namespace opdiff
