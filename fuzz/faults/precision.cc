#include "fuzz/faults/precision.h"

#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

bool is_finer_than(const Site& site, ElementType type) {
  const Tensor* data = site.input(0);
  // A loop's first input is its counter.
  if (has_subgraph(site.node)) return info(type).bits < 32;
  return data && data->type_info().is_wide_float() &&
         data->type_info().format.unit_roundoff() < info(type).format.unit_roundoff();
}

FaultHypothesis rounded(const OpTypes& op_types, std::string_view id, std::string_view what,
                        const std::vector<size_t>& slots, ElementType type) {
  return {op_types,
          {fmt::format("rounded.{}.{}", id, name_of(type)),
           fmt::format("{} rounded to {} precision", what, name_of(type))},
          [=](const Site& site) {
            bool changed = false;
            for (const size_t slot : slots) {
              const Tensor* value = site.input(slot);
              if (!value || !value->type_info().is_wide_float()) continue;
              const Tensor narrow = Tensor::from_reals(type, value->shape(), value->reals());
              changed |= site.replace(
                  slot, Tensor::from_reals(value->type(), value->shape(), narrow.reals()));
            }
            return changed;
          },
          Outcome::kImprecise};
}

FaultHypothesis coarse(OpTypes op_types, Cause cause, ElementType type,
                       const Precision& precision) {
  return {std::move(op_types),
          std::move(cause),
          [type](const Site& site) {
            return may_lose_precision(site.node) && is_finer_than(site, type);
          },
          Outcome::kImprecise,
          {},
          precision};
}

FaultHypothesis computed_in(ElementType type) {
  FaultHypothesis hypothesis =
      coarse({},
             {fmt::format("computes_in.{}", name_of(type)),
              fmt::format("computes in {} precision", name_of(type))},
             type, {type, type == kFloat32 ? std::optional(type) : std::nullopt, type});
  hypothesis.stored_as = type;
  hypothesis.edit = [type](const Site& site) { return is_finer_than(site, type); };
  return hypothesis;
}

Hypotheses profile_hypotheses() {
  const auto concerns = [](const Site& site) { return follows_profile(site.node, site.graph); };
  Hypotheses hypotheses;
  for (const Profile profile : kProfiles) {
    FaultHypothesis& hypothesis = hypotheses.emplace_back(FaultHypothesis{
        {},
        {fmt::format("rounds_as.{}", name_of(profile)),
         fmt::format("rounds its integers as the profile {} does", name_of(profile))},
        concerns,
        Outcome::kImprecise});
    hypothesis.profile = profile;
  }
  hypotheses
      .emplace_back(FaultHypothesis{
          {},
          {"rounds_as_no_profile", "rounds its integers soundly, but as no profile does"},
          concerns,
          Outcome::kImprecise})
      .any_rounding = true;
  return hypotheses;
}

}  // namespace

void add_rounded_inputs(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                        std::string_view what, const std::vector<size_t>& slots) {
  add_to_group(hypotheses, FaultGroup::kRoundedToFloat16,
               {rounded(op_types, id, what, slots, kFloat16)});
  add_to_group(hypotheses, FaultGroup::kRoundedToBfloat16,
               {rounded(op_types, id, what, slots, kBfloat16)});
}

void add_coarse_activations(Hypotheses& hypotheses, const OpTypes& op_types) {
  for (const ElementType type : {kFloat16, kBfloat16}) {
    FaultHypothesis& added = hypotheses.emplace_back(coarse(
        op_types,
        {fmt::format("activations_precise_as.{}", name_of(type)),
         fmt::format("the sigmoid or tanh activations are only as precise as {}", name_of(type))},
        type, {{}, {}, type}));
    added.group = type == kFloat16 ? FaultGroup::kFloat16Functions : FaultGroup::kBfloat16Functions;
    added.is_shared = true;
  }
}

Hypotheses precision_hypotheses() {
  const auto precise_as = [](ElementType type, const Precision& precision) {
    return coarse({},
                  {fmt::format("precise_as.{}", name_of(type)),
                   fmt::format("is only as precise as {}", name_of(type))},
                  type, precision);
  };
  Hypotheses hypotheses;
  add_to_group(hypotheses, FaultGroup::kProfile, profile_hypotheses());
  // The type with the fewest digits comes first, since finer arithmetic never gives only its
  // values.
  add_to_group(hypotheses, FaultGroup::kStorage,
               {computed_in(kBfloat16), computed_in(kFloat16), computed_in(kFloat32),
                precise_as(kFloat32, {kFloat32, kFloat32, kFloat32})});
  add_to_group(hypotheses, FaultGroup::kFloat16Arithmetic,
               {precise_as(kFloat16, {kFloat16, {}, kFloat16})});
  add_to_group(hypotheses, FaultGroup::kBfloat16Arithmetic,
               {precise_as(kBfloat16, {kBfloat16, {}, kBfloat16})});
  for (const ElementType type : {kFloat16, kBfloat16}) {
    FaultHypothesis& added = hypotheses.emplace_back(
        coarse({},
               {fmt::format("accumulates_in.{}", name_of(type)),
                fmt::format("accumulates its sums in {} precision", name_of(type))},
               kFloat32, {type, type, type}));
    added.edit = [](const Site& site) {
      return may_lose_precision(site.node) && site.input(0) &&
             site.input(0)->type_info().is_wide_float();
    };
    added.group = FaultGroup::kAccumulator;
  }
  return hypotheses;
}

}  // namespace opdiff
