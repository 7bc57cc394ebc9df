#include "fuzz/generate/realistic.h"

#include "fuzz/case/build.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr int kOldestExportedOpset = 11;
constexpr int kNewestExportedOpset = 23;

// As in StageKind::never_exported. These hold for every stage that has such a key.
const Words kNeverExported{"auto_pad=SAME_LOWER",  "storage_order=1",    "values=special",
                           "values=nonfinite",     "quantization=tight", "quantization=wide",
                           "quantization=lopsided"};

bool has_any_of(const KeyValues& settings, const Words& entries) {
  return std::ranges::any_of(entries, [&](std::string_view entry) {
    const size_t equals = entry.find('=');
    return equals == std::string_view::npos
               ? settings.has(entry)
               : contains(settings.words(entry.substr(0, equals)), entry.substr(equals + 1));
  });
}

bool has_empty_size(const Stage& stage) {
  return std::ranges::any_of(stage.keys(), [&](const Key& key) {
    return key.role == KeyRole::kSize && contains(stage.words(key.name), "0");
  });
}

// Indices, masks and shapes are integers and bools, but no layer weighs them.
bool is_exported_type(const Spec& spec, const Stage& stage) {
  using enum ElementType;
  const ElementType type = spec.type();
  if (type == kInt16) return spec.format() == Format::kTflite;
  if (contains(std::array{kFloat32, kFloat16, kInt8, kUint8}, type)) return true;
  const Operator* op = find_operator(stage.kind().op_type);
  return contains(std::array{kInt32, kInt64, kBool}, type) &&
         (!op || op->kind != OperatorKind::kSumOfProducts);
}

}  // namespace

bool is_realistic(const Spec& spec) {
  if (spec.format() == Format::kOnnx &&
      (spec.opset() < kOldestExportedOpset || spec.opset() > kNewestExportedOpset))
    return false;
  return !has_any_of(spec.common, kNeverExported) &&
         std::ranges::all_of(spec.stages, [&](const Stage& stage) {
           const StageKind& kind = stage.kind();
           return is_exported_type(spec, stage) && !has_empty_size(stage) &&
                  !has_any_of(stage, kNeverExported) && !has_any_of(stage, kind.never_exported) &&
                  (!kind.is_exported || kind.is_exported(stage));
         });
}

bool is_typical_export(const Spec& spec) {
  const Stage& first = spec.stages[0];
  const size_t rank = first.ints("shape").size();
  if (spec.common.has("params") || spec.common.has("dynamic") ||
      (!first.reads_sequence() && (rank < 2 || rank > 4)) || !is_realistic(spec))
    return false;
  if (spec.type() == ElementType::kFloat32) return true;
  if (spec.format() == Format::kTflite) return spec.type() == ElementType::kInt8;
  // Another type is for an operator that takes no floats, such as And or QLinearConv.
  Spec in_floats = spec;
  in_floats.common.erase("type");
  return spec.type() != ElementType::kFloat16 && !build_if_valid(in_floats);
}

}  // namespace opdiff
