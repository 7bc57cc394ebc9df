#include "harness/judge/variants/variant.h"
#include "reference_ops/recurrent/recurrence.h"
#include "reference_ops/resize/parameters.h"

namespace opdiff {

void add_ignored(Variants& variants, const OpTypes& op_types, const Strings& attributes) {
  for (const std::string& attribute : attributes) {
    variants.push_back({op_types,
                        {"ignored." + attribute,
                         attribute + (attribute == "activations" ? " are ignored" : " is ignored")},
                        [attribute](const Site& site) { return site.erase(attribute); }});
  }
}

void add_forced(Variants& variants, const OpTypes& op_types, const std::string& attribute,
                const Attribute& value) {
  variants.push_back({op_types,
                      {fmt::format("forced.{}.{}", attribute, attribute_text(value)),
                       fmt::format("{} is taken as {}", attribute, attribute_text(value))},
                      [attribute, value](const Site& site) { return site.set(attribute, value); }});
}

namespace {

void add_ignored_input(Variants& variants, const OpTypes& op_types, size_t slot,
                       const Cause& cause) {
  variants.push_back({op_types, cause, [slot](const Site& site) { return site.drop(slot); }});
}

// The first choice is the default, which "ignored" already covers.
void add_choices(Variants& variants, const std::string& attribute,
                 const std::vector<std::string_view>& choices) {
  for (size_t i = 1; i < choices.size(); ++i)
    add_forced(variants, {"Resize"}, attribute, std::string(choices[i]));
}

}  // namespace

Variants attribute_variants() {
  Variants variants;
  add_ignored(variants, kRecurrentOps,
              {"direction", "layout", "clip", "input_forget", "linear_before_reset",
               "activation_alpha", "activation_beta", "activations"});
  // Only an identity shows the first, and it then says more than the second.
  variants.push_back(
      {{"Transpose"},
       {"identity_perm_applied", "a Transpose whose perm is the identity is taken as a real one"},
       [](const Site& site) {
         const Ints perm = site.node.get<Ints>("perm", {});
         return perm.size() > 1 && std::ranges::is_sorted(perm) && site.erase("perm");
       }});
  add_ignored(variants, {"Transpose"}, {"perm"});
  add_ignored(variants, {"Resize", "Upsample"},
              {"antialias", "exclude_outside", "cubic_coeff_a", "extrapolation_value",
               "keep_aspect_ratio_policy", "nearest_mode", "coordinate_transformation_mode", "mode",
               "axes"});
  add_ignored(variants, {"Gemm", "ReduceSum", "ReduceMean", "ReduceMax"},
              {"transA", "transB", "keepdims"});

  add_ignored_input(variants, kRecurrentOps, kB, {"input_ignored.B", "the bias B is ignored"});
  add_ignored_input(variants, kRecurrentOps, kSequenceLens,
                    {"input_ignored.sequence_lens", "sequence_lens is ignored"});
  add_ignored_input(variants, kRecurrentOps, kInitialH,
                    {"input_ignored.initial_h", "initial_h is ignored"});
  add_ignored_input(variants, {"LSTM"}, kInitialC,
                    {"input_ignored.initial_c", "initial_c is ignored"});
  add_ignored_input(variants, {"LSTM"}, kP, {"input_ignored.P", "the peephole input P is ignored"});
  variants.push_back({{"Slice"}, {"input_ignored.axes", "axes are ignored"}, [](const Site& site) {
                        return site.drop(3) || site.erase("axes");
                      }});
  add_ignored_input(variants, {"Slice"}, 4, {"input_ignored.steps", "steps are ignored"});
  add_ignored_input(variants, {"Gemm"}, 2, {"input_ignored.C", "the bias C is ignored"});

  add_forced(variants, {"GRU"}, "linear_before_reset", int64_t{1});
  add_forced(variants, {"LSTM"}, "input_forget", int64_t{1});
  add_forced(variants, kRecurrentOps, "direction", std::string("reverse"));
  add_forced(variants, kRecurrentOps, "layout", int64_t{1});
  add_forced(variants, {"Resize"}, "cubic_coeff_a", -0.5F);
  add_forced(variants, {"Resize"}, "exclude_outside", int64_t{1});
  add_forced(variants, {"Resize"}, "antialias", int64_t{1});
  add_choices(variants, "nearest_mode", kNearestModes);
  add_choices(variants, "coordinate_transformation_mode", kCoordinateModes);
  add_choices(variants, "mode", kResizeModes);
  add_choices(variants, "keep_aspect_ratio_policy", kAspectPolicies);
  return variants;
}

}  // namespace opdiff
