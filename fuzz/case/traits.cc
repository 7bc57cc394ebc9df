#include "fuzz/case/traits.h"

#include <algorithm>

#include "fuzz/case/line.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using Role = Trait::Role;

std::string in_prose(const Key& key, const std::string& choice) {
  static const std::map<std::string, std::string> phrases{{"sparse", "sparse, with all-zero rows"},
                                                          {"initializer", "an initializer"},
                                                          {"input", "a run-time input"},
                                                          {"node", "a Constant node"},
                                                          {"frozen", "constant like the data"}};
  return is_one_of(key.name, {"params", "values"}) && phrases.contains(choice) ? phrases.at(choice)
                                                                               : choice;
}

void observe_keys(const Observer& observer, const KeyValues& settings, std::span<const Key> keys) {
  for (const Key& key : keys) {
    const Trait trait{observer.op, std::string(key.title())};
    if (!key.is_trait) continue;
    if (key.role == KeyRole::kSize) {
      observer.size(trait.name, settings.integer(key.name));
    } else if (key.kind == ValueKind::kWord) {
      const std::string value =
          settings.text(key.name, key.implied.empty() ? "absent" : key.implied);
      Choice& choice = observer.traits.choices[trait];
      // Ordinary data only make a fault more or less visible, but NaN and infinity can cause one.
      if (choice.name.empty() || settings.has(key.name))
        choice = {in_prose(key, value), key.name == "values" && value != "special",
                  settings.has(key.name)};
      // An attribute written out at its default is not the same, to a converter, as none.
      if (key.role == KeyRole::kAttribute && settings.has(key.name))
        observer.traits.settings.insert({observer.op, trait.name + " is given"});
    } else if (settings.has(key.name)) {
      observer.traits.settings.insert({observer.op, trait.name + " is given",
                                       key.is_revealing ? Role::kRevealing : Role::kOrdinary});
    } else {
      observer.traits.settings.insert({observer.op, trait.name + " is absent", Role::kAbsence});
    }
  }
}

void observe_shapes(const Observer& observer, const Shape& in, const Shape& out) {
  observer.size("rank", std::ssize(in), Role::kEnumerable);
  observer.fact(element_count(in) == 0, "the input is empty");
  observer.fact(element_count(out) == 0, "the output is empty");
  observer.fact(element_count(out) > 0, "the output is not empty", Role::kPrerequisite);
  observer.fact(in == out, "the shape is unchanged");
  observer.fact(in != out, "the shape changes", Role::kPrerequisite);
  if (in.empty() || out.empty()) return;
  observer.size("the longest axis", std::ranges::max(in), Role::kPrerequisite);
  observer.size("the last axis", in.back());
  observer.size("the output's last axis", out.back());
  observer.size("the output's longest axis", std::ranges::max(out), Role::kPrerequisite);
  observer.size("the number of axes longer than 1",
                std::ranges::count_if(in, [](int64_t n) { return n > 1; }), Role::kPrerequisite);
  if (in.size() >= 2) observer.size("the second last axis", in[in.size() - 2]);
  if (in.size() >= 3) observer.size("the first axis", in[0]);
  if (in.size() >= 4) observer.size("the second axis", in[1]);
}

Traits traits_of_whole(const Spec& spec) {
  Traits traits;
  const Observer whole{traits, ""};
  observe_keys(whole, spec.common, common_keys());
  // Kernels that only move data go by the width of an element, and not by its type.
  traits.choices[{"", "width of an element"}] = {fmt::format("{} bits", info(spec.type()).bits),
                                                 false, spec.common.has("type")};
  whole.size("opset", spec.opset(), Role::kEnumerable);
  return traits;
}

void observe_stage(Traits& traits, const Stage& stage, const Shape& in, const Shape& out) {
  const StageKind& kind = stage.kind();
  const Observer observer{traits, stage.op};
  traits.ops.insert(stage.op);
  observe_keys(observer, stage, kind.keys);
  if (!stage.reads_sequence()) observe_shapes(observer, in, out);
  if (kind.observe) kind.observe(observer, stage, in, out);
}

}  // namespace

Ints observe_axes(const Observer& observer, const Stage& stage, int64_t rank) {
  if (!stage.has("axes")) return iota(rank);
  observer.fact(std::ranges::min(stage.ints("axes")) < 0, "axes are negative");
  Ints axes = resolve_distinct_axes(stage.ints("axes"), rank, "axes");
  observer.fact(!std::ranges::is_sorted(axes), "axes are not in ascending order");
  observer.fact(std::ssize(axes) < rank, "axes leave some out");
  observer.fact(axes.size() > 1, "axes has several entries");
  return axes;
}

Traits traits_of(const Spec& spec, const BuiltCase& built) {
  Traits traits = traits_of_whole(spec);
  traits.line = to_line(spec);
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Stage& stage = spec.stages[k];
    observe_stage(traits, stage, built.shapes[k], built.results[k]);
    if (std::ranges::count(spec.stages, stage.op, &Stage::op) > 1)
      observe_stage(traits.parts.emplace_back(traits_of_whole(spec)), stage, built.shapes[k],
                    built.results[k]);
  }
  const Case& test = built.test;
  const bool has_other_sizes =
      spec.stages.size() == 1 && spec.common.has("dynamic") && !test.graph.inputs.empty();
  for (size_t call = 1; has_other_sizes && call < test.calls.size(); ++call) {
    const Shape& in = test.calls[call].at(test.graph.inputs[0].name).shape();
    const Shape& out = built.expected[call].at(0).shape();
    if (in != built.shapes[0] && in.size() == built.shapes[0].size() &&
        (spec.has_sequence() || out.size() == built.results[0].size()))
      observe_stage(traits.parts.emplace_back(traits_of_whole(spec)), spec.stages[0], in, out);
  }
  if (spec.stages.size() == 1 && spec.stages[0].kind().is_deprecated)
    traits.deprecated_operator = spec.stages[0].kind().op_type;
  return traits;
}

FeatureFlags flags_of(const Feature& feature) {
  FeatureFlags flags{.is_incidental = is_one_of(feature.key, {"axes", "calls", "dynamic"}),
                     .is_around_operator = feature.key == "qdq",
                     .is_last_resort = feature.key == "dynamic"};
  for (const StageKind& kind : all_stage_kinds()) {
    const Key* key = kind.family == feature.family ? find_key(kind.keys, feature.key) : nullptr;
    if (!key) continue;
    flags.is_required = key->is_required;
    flags.is_default_entry = contains(key->neutral, feature.value);
  }
  return flags;
}

}  // namespace opdiff
