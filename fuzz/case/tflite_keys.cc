#include "fuzz/case/key_parts.h"
#include "reference_ops/core/collections.h"

namespace opdiff::key_parts {
namespace {

using enum ValueKind;
using enum KeyRole;

Key needing(std::string_view needs, Key key) {
  key.needs = needs;
  return key;
}

Keys sequence_keys(Keys own) {
  Keys keys{size("t"),
            size("batch"),
            size("input"),
            size("hidden"),
            flag("time_major", kOperand),
            flag("bias", kOperand, "a bias")};
  append(keys, std::move(own));
  keys.push_back({"gain", kFloat, kOperand, {}, "1", "a gain on the weights"});
  return keys;
}

Key activation(const Words& choices) {
  return word("fused_activation_function", kAttribute, choices, "activation");
}

Keys lstm_keys() {
  return sequence_keys(
      {labelled("the operator",
                word("operator", kOperand, {"unidirectional", "bidirectional", "cell", "basic"})),
       flag("backwards", kOperand, "REVERSE_V2 on both sides"),
       flag("cifg", kOperand, "CIFG"),
       flag("peepholes", kOperand, "a peephole"),
       flag("projection", kOperand, "a projection"),
       needing("projection", size("width")),
       needing("projection", flag("projection_bias", kOperand, "the projection's bias")),
       needing("projection", {"proj_clip", kFloat, kAttribute, {}, "0"}),
       flag("layer_norm", kOperand, "layer norm"),
       {"cell_clip", kFloat, kAttribute, {}, "0"},
       activation({"TANH", "NONE", "RELU", "RELU_N1_TO_1", "RELU6"}),
       flag("hybrid", kOperand, "a hybrid form (float32 data with int8 weights)"),
       needing("hybrid", flag("asymmetric_quantize_inputs", kAttribute)),
       flag("diagonal", kOperand, "diagonal_recurrent_tensors"),
       flag("merge_outputs", kAttribute),
       {"auxiliary", kWord, kOperand, {"weights", "crossed"}, {}, "the auxiliary input"},
       {"cell_power", kInt, kOperand, {}, "-11", "a cell scale other than 2^-11"}});
}

Keys gru_keys() {
  return sequence_keys({size("layers"),
                        flag("h0", kOperand, "initial_h"),
                        flag("reset_after", kOperand),
                        flag("per_channel", kOperand, "a scale for each channel"),
                        word("form", kForm, {"unrolled", "while", "static_while"}),
                        word("split", kForm, {"split", "split_v", "strided_slice"}),
                        needing("h0", {"state", kWord, kForm, {"stacked"}}),
                        {"outputs", kWords, kForm, {"y", "h"}}});
}

Keys strided_slice_keys() {
  Keys keys{{"begin", kInts, kOperand}, {"end", kInts, kOperand}, {"strides", kInts, kOperand}};
  for (const std::string_view mask : kMaskKeys) keys.push_back({mask, kInt, kAttribute, {}, "0"});
  keys.push_back(flag("offset", kAttribute));
  return keys;
}

}  // namespace

std::vector<StageKind> tflite_stage_kinds() {
  const Keys resize{{"size", kInts, kOperand},
                    flag("align_corners", kAttribute),
                    flag("half_pixel_centers", kAttribute)};
  const Key clamp = activation({"NONE", "RELU", "RELU_N1_TO_1", "RELU6"});
  const Keys binary{flag("broadcast", kOperand), clamp};
  return {{"tfl.lstm", "lstm", lstm_keys()},
          {"tfl.gru", "gru", gru_keys()},
          on_tensor("tfl.slice", "slice",
                    {{"begin", kInts, kOperand},
                     {"size", kInts, kOperand},
                     word("index", kForm, {"int32", "int64"})}),
          on_tensor("tfl.strided_slice", "slice", strided_slice_keys()),
          on_tensor("tfl.transpose", "transpose", {{"perm", kInts, kOperand}}),
          on_tensor("tfl.resize_bilinear", "resize", resize),
          on_tensor("tfl.resize_nearest", "resize", resize),
          on_tensor("tfl.fully_connected", "",
                    {size("n"), flag("bias", kOperand, "a bias"),
                     flag("per_channel", kOperand, "a scale for each channel"), clamp}),
          on_tensor("tfl.add", "", binary),
          on_tensor("tfl.sub", "", binary),
          on_tensor("tfl.mul", "", binary),
          on_tensor("tfl.logistic", "", {}),
          on_tensor("tfl.tanh", "", {}),
          on_tensor("tfl.quantize", "", {}),
          on_tensor("tfl.concat", "", {{"axis", kInt, kAttribute, {}, "0"}})};
}

}  // namespace opdiff::key_parts
