#include "harness/judge/variants/variant.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {

void add_ignored(Hypotheses& hypotheses, const OpTypes& op_types, const Strings& attributes) {
  for (const std::string& attribute : attributes) {
    hypotheses.push_back(
        {op_types,
         {"ignored." + attribute,
          attribute + (attribute == "activations" ? " are ignored" : " is ignored")},
         [attribute](const Site& site) { return site.erase(attribute); }});
  }
}

void add_forced(Hypotheses& hypotheses, const OpTypes& op_types, const std::string& attribute,
                const Attribute& value) {
  hypotheses.push_back(
      {op_types,
       {fmt::format("forced.{}.{}", attribute, attribute_text(value)),
        fmt::format("{} is taken as {}", attribute, attribute_text(value))},
       [attribute, value](const Site& site) { return site.set(attribute, value); }});
}

namespace {

void add_ignored_input(Hypotheses& hypotheses, const OpTypes& op_types, size_t slot,
                       const Cause& cause) {
  hypotheses.push_back({op_types, cause, [slot](const Site& site) { return site.drop(slot); }});
}

// The first choice is the default, which "ignored" already covers.
void add_choices(Hypotheses& hypotheses, const std::string& attribute,
                 const std::vector<std::string_view>& choices) {
  for (size_t i = 1; i < choices.size(); ++i)
    add_forced(hypotheses, {"Resize"}, attribute, std::string(choices[i]));
}

}  // namespace

Hypotheses attribute_hypotheses() {
  Hypotheses hypotheses;
  add_ignored(hypotheses, kRecurrentOps,
              {"direction", "layout", "clip", "input_forget", "linear_before_reset",
               "activation_alpha", "activation_beta", "activations"});
  // Only an identity shows the first, and it then says more than the second.
  hypotheses.push_back(
      {{"Transpose"},
       {"identity_perm_applied", "a Transpose whose perm is the identity is taken as a real one"},
       [](const Site& site) {
         const Ints perm = site.node.get<Ints>("perm", {});
         return perm.size() > 1 && std::ranges::is_sorted(perm) && site.erase("perm");
       }});
  add_ignored(hypotheses, {"Transpose"}, {"perm"});
  add_ignored(hypotheses, {"Resize", "Upsample"},
              {"antialias", "exclude_outside", "cubic_coeff_a", "extrapolation_value",
               "keep_aspect_ratio_policy", "nearest_mode", "coordinate_transformation_mode", "mode",
               "axes"});
  add_ignored(hypotheses, {"Gemm", "ReduceSum", "ReduceMean", "ReduceMax"},
              {"transA", "transB", "keepdims"});

  add_ignored_input(hypotheses, kRecurrentOps, kB, {"input_ignored.B", "the bias B is ignored"});
  add_ignored_input(hypotheses, kRecurrentOps, kSequenceLens,
                    {"input_ignored.sequence_lens", "sequence_lens is ignored"});
  add_ignored_input(hypotheses, kRecurrentOps, kInitialH,
                    {"input_ignored.initial_h", "initial_h is ignored"});
  add_ignored_input(hypotheses, {"LSTM"}, kInitialC,
                    {"input_ignored.initial_c", "initial_c is ignored"});
  add_ignored_input(hypotheses, {"LSTM"}, kP,
                    {"input_ignored.P", "the peephole input P is ignored"});
  hypotheses.push_back({{"Slice"},
                        {"input_ignored.axes", "axes are ignored"},
                        [](const Site& site) { return site.drop(3) || site.erase("axes"); }});
  add_ignored_input(hypotheses, {"Slice"}, 4, {"input_ignored.steps", "steps are ignored"});
  add_ignored_input(hypotheses, {"Gemm"}, 2, {"input_ignored.C", "the bias C is ignored"});

  add_forced(hypotheses, {"GRU"}, "linear_before_reset", int64_t{1});
  add_forced(hypotheses, {"LSTM"}, "input_forget", int64_t{1});
  add_forced(hypotheses, kRecurrentOps, "direction", std::string("reverse"));
  add_forced(hypotheses, kRecurrentOps, "layout", int64_t{1});
  add_forced(hypotheses, {"Resize"}, "cubic_coeff_a", -0.5F);
  add_forced(hypotheses, {"Resize"}, "exclude_outside", int64_t{1});
  add_forced(hypotheses, {"Resize"}, "antialias", int64_t{1});
  add_choices(hypotheses, "nearest_mode", kNearestModes);
  add_choices(hypotheses, "coordinate_transformation_mode", kCoordinateModes);
  add_choices(hypotheses, "mode", kResizeModes);
  add_choices(hypotheses, "keep_aspect_ratio_policy", kAspectPolicies);
  return hypotheses;
}

}  // namespace opdiff
