#include "fuzz/case/keys.h"

#include <algorithm>

#include "fuzz/case/key_parts.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/ops/recurrent/activation.h"
#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {
namespace {

using enum ValueKind;
using enum KeyRole;
using namespace key_parts;

template <class Infos>
Words names_of(const Infos& infos) {
  Words names;
  for (const auto& entry : infos) names.push_back(entry.name);
  return names;
}

Keys recurrent_keys(Keys own, const Words& outputs) {
  Keys keys{size("t"),
            size("batch"),
            size("input"),
            size("hidden"),
            size("layers"),
            word("direction", kAttribute, {"forward", "reverse", "bidirectional"}, "dir"),
            word("layout", kAttribute, {"0", "1"}),
            flag("bias", kOperand, "the bias B"),
            {"lens", kInts, kOperand, {}, {}, "sequence_lens", "sequence_lens"},
            flag("h0", kOperand, "initial_h")};
  append(keys, std::move(own));
  append(keys, {{"clip", kFloat, kAttribute},
                {"activations", kWords, kAttribute, names_of(all_activations())},
                {"activation_alpha", kFloats, kAttribute, {}, {}, {}, "alpha"},
                {"activation_beta", kFloats, kAttribute, {}, {}, {}, "beta"},
                {"outputs", kWords, kForm, outputs},
                {"gain", kFloat, kOperand, {}, "1", "a gain on the weights"},
                {"state", kWord, kForm, {"stacked", "batch", "unsqueezed", "zeros"}},
                {"weights", kWord, kForm, {"sliced"}},
                flag("pad", kForm, "an empty name for each absent input")});
  return keys;
}

std::vector<StageKind> make_stage_kinds() {
  std::vector<StageKind> kinds{
      {"lstm", "lstm",
       recurrent_keys(
           {flag("c0", kOperand, "initial_c"), flag("peepholes", kOperand, "the peephole input P"),
            word("input_forget", kAttribute, {"0", "1"})},
           {"y", "h", "c"})},
      {"gru", "gru",
       recurrent_keys({word("linear_before_reset", kAttribute, {"0", "1", "2"})}, {"y", "h"})},
      {"rnn", "rnn", recurrent_keys({}, {"y", "h"})},
      on_tensor("slice", "slice",
                {{"starts", kInts, kOperand},
                 {"ends", kInts, kOperand},
                 {"axes", kInts, kOperand},
                 {"steps", kInts, kOperand},
                 word("index", kForm, {"int64", "int32"})}),
      on_tensor("transpose", "transpose", {{"perm", kInts, kAttribute}}),
      on_tensor(
          "resize", "resize",
          {{"scales", kFloats, kOperand},
           {"sizes", kInts, kOperand},
           {"axes", kInts, kAttribute},
           word("mode", kAttribute, kResizeModes),
           word("coordinate_transformation_mode", kAttribute, kCoordinateModes, "coordinates"),
           word("nearest_mode", kAttribute, kNearestModes),
           {"cubic_coeff_a", kFloat, kAttribute, {}, "-0.75"},
           word("exclude_outside", kAttribute, {"0", "1"}),
           word("antialias", kAttribute, {"0", "1"}),
           word("keep_aspect_ratio_policy", kAttribute, kAspectPolicies, "policy"),
           {"roi", kFloats, kOperand},
           {"extrapolation_value", kFloat, kAttribute, {}, "0"},
           word("roi_type", kForm, {"float32", "float16", "float64"}),
           flag("empty_roi", kForm, "an empty tensor for roi")}),
      on_tensor("upsample", "resize",
                {{"scales", kFloats, kOperand}, word("mode", kAttribute, {"nearest", "linear"})}),
      on_tensor("merge", "", {}),
      on_tensor("matmul", "", {size("n"), word("side", kOperand, {"left", "right"})}),
      on_tensor("gemm", "",
                {size("n"), word("side", kOperand, {"left", "right"}),
                 word("transA", kAttribute, {"0", "1"}), word("transB", kAttribute, {"0", "1"}),
                 flag("bias", kOperand, "the bias C")}),
      on_tensor("add", "", {flag("broadcast", kOperand)}),
      on_tensor("reduce", "",
                {word("function", kOperand, {"sum", "mean", "max"}),
                 {"axes", kInts, kOperand},
                 word("keepdims", kAttribute, {"1", "0"})}),
      on_tensor("activate", "", {word("function", kOperand, {"relu", "sigmoid", "tanh"})}),
      on_tensor("qdq", "",
                {{"scale", kFloat, kOperand, {}, "0.03125"},
                 {"zero_point", kInt, kOperand, {}, "0"},
                 word("to", kOperand, {"int8", "uint8"})}),
      on_tensor("concat", "", {{"axis", kInt, kOperand, {}, "0"}}),
  };
  append(kinds, tflite_stage_kinds());
  for (StageKind& kind : kinds) {
    kind.keys.push_back(flag("keep", kForm, "a graph output for the intermediate result"));
    kind.keys.push_back(flag("branch", kForm, "a sibling node on the same input"));
  }
  return kinds;
}

}  // namespace

std::span<const StageKind> all_stage_kinds() {
  static const std::vector<StageKind> kinds = make_stage_kinds();
  return kinds;
}

const StageKind& stage_kind(std::string_view name) {
  const auto kinds = all_stage_kinds();
  const auto found = std::ranges::find(kinds, name, &StageKind::name);
  OPDIFF_REQUIRE(found != kinds.end(), "there is no operator '{}'; the operators are: {}", name,
                 join(names_of(kinds), ", "));
  return *found;
}

std::span<const Key> common_keys() {
  static const Keys keys{
      word("type", kForm, names_of(all_types())),
      {"opset", kInt, kForm},
      labelled("the data",
               word("values", kForm,
                    {"uniform", "positive", "count", "grid", "sparse", "large", "special"})),
      labelled("each parameter", word("params", kForm, {"initializer", "input", "node", "frozen"})),
      flag("dynamic", kForm, "a symbolic shape"),
      labelled("the number of repeated calls", size("calls")),
      flag("carry", kForm, "the state of the call before"),
      labelled("the quantisation",
               word("quantization", kForm,
                    {"realistic", "symmetric", "powers", "tight", "wide", "lopsided"})),
      {"io", kWord, kForm, {"float32"}, {}, "the type of inputs and outputs"},
      labelled("the quantised type", word("qdq", kForm, {"int8", "uint8", "int16", "uint16"})),
      flag("int32_bias", kForm, "an int32 bias"),
      {"seed", kInt, kForm, {}, "0"},
      word("v", kForm, {"1"}),
  };
  return keys;
}

std::string family_of_operator(std::string_view op_type) {
  std::string op = lower_case(without_prefix(op_type));
  if (op == "upsample" || op.starts_with("resize_")) return "resize";
  if (format_of(op_type) == Format::kOnnx) return op;
  return op.ends_with("lstm") ? "lstm" : op.ends_with("slice") ? "slice" : op;
}

const Key* find_key(std::span<const Key> keys, std::string_view name) {
  const auto found = std::ranges::find_if(keys, [&](const Key& key) {
    return !name.empty() && (key.name == name || key.alias == name);
  });
  return found == keys.end() ? nullptr : &*found;
}

}  // namespace opdiff
