#include "fuzz/translate/translate.h"

#include "fuzz/case/build.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// These say how a stage is joined to the others.
const Words kWiringKeys{"keep", "branch"};

void copy_values(const KeyValues& from, KeyValues& to, const Words& keys) {
  for (const std::string_view key : keys) {
    if (from.has(key)) to.set(key, from.text(key));
  }
}

bool sets_only(const KeyValues& values, std::span<const Key> all, const Words& allowed) {
  return std::ranges::all_of(all, [&](const Key& key) {
    return values.text(key.name, key.implied) == key.implied || key.describes_input ||
           contains(allowed, key.name);
  });
}

// The formats differ in corners, such as a start before the first element.
bool agree(const Spec& spec, const BuiltCase& own, const BuiltCase& other) {
  const auto is_under_test = [](const Stage& stage) { return !stage.kind().family.empty(); };
  if (std::ranges::all_of(spec.stages, is_under_test) &&
      std::ranges::none_of(own.test.graph.nodes, may_lose_precision))
    return own.expected == other.expected;
  return spec.has_sequence() ? spec.type() == ElementType::kFloat32
                             : own.shapes.back() == other.shapes.back();
}

}  // namespace

bool copy_keys(const Stage& from, Stage& to, const Words& copied, const Words& handled) {
  copy_values(from, to, copied);
  Words allowed = copied;
  append(allowed, handled);
  append(allowed, kWiringKeys);
  return sets_only(from, from.keys(), allowed);
}

Twin twin_named(std::string_view name, const Stage& from, const Words& keys) {
  Stage other(name);
  return copy_keys(from, other, keys) ? Twin({other}) : std::nullopt;
}

std::optional<Spec> in_format(const Spec& spec, Format format) {
  if (spec.format() == format) return spec;
  Words shared{"type", "values", "params", "dynamic", "calls", "seed"};
  Spec other;
  copy_values(spec.common, other.common, shared);
  shared.emplace_back("opset");
  if (!sets_only(spec.common, common_keys(), shared)) return std::nullopt;
  const BuiltCase own = build(spec);
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Stage& stage = spec.stages[k];
    const auto twin_of = stage.kind().twin;
    Twin twin = twin_of ? twin_of({spec, k, own.shapes[k], own.results[k]}) : std::nullopt;
    if (!twin || (stage.has("branch") && twin->size() != 1)) return std::nullopt;
    if (twin->empty()) continue;
    for (const Key& key : stage.keys()) {
      if (key.describes_input) copy_values(stage, twin->front(), {key.name});
    }
    // A twin may have said itself which of its stages has the result that is kept.
    if (!twin->front().has("keep")) copy_values(stage, twin->back(), kWiringKeys);
    append(other.stages, std::move(*twin));
  }
  const std::optional<BuiltCase> built = build_if_valid(other);
  return built && agree(spec, own, *built) ? std::optional(other) : std::nullopt;
}

}  // namespace opdiff
