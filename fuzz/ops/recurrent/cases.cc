#include "fuzz/case/key_parts.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "fuzz/ops/registry.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/activation.h"

namespace opdiff {
namespace {

using namespace key_parts;

Keys layer_sizes() {
  return {of_input(size("t")), of_input(size("batch")),
          with(&Key::is_width, true, of_input(size("input"))),
          with(&Key::is_width, true, required(size("hidden")))};
}

Key layers_key() { return with(&Key::is_feature, true, size("layers")); }
Key gain_key() {
  return with(&Key::is_feature, false,
              {"gain", kFloat, kOperand, {}, "1", "a gain on the weights"});
}
Key outputs_key(const Words& outputs) { return no_trait({"outputs", kWords, kForm, outputs}); }
Key state_key(std::string_view name, std::string_view label) {
  return with(&Key::is_revealing, true, flag(name, kOperand, label));
}
Key clip_key(std::string_view name, const std::string& implied) {
  return with(&Key::simpler, "0.25", {name, kFloat, kAttribute, {}, implied});
}
Key needing(std::string_view needs, Key key) { return with(&Key::needs, needs, std::move(key)); }

// A function may be right with a given alpha and wrong with its default, so the second case is a
// feature of its own, such as "Elu()".
std::string activation_feature(const Stage& stage, const std::string& function) {
  const bool uses_default =
      activation_named(function).default_alpha && !stage.has("activation_alpha");
  return uses_default ? function + "()" : function;
}

// Keras offers a hard sigmoid for the gates, and ReLU for the rest.
bool has_exported_activations(const Stage& stage) {
  return std::ranges::all_of(stage.words("activations"), [](const std::string& function) {
    return is_one_of(function, {"Sigmoid", "Tanh", "Relu", "HardSigmoid"});
  });
}

StageKind onnx_layer(std::string_view op_type, Keys own, const Words& outputs) {
  Keys keys = layer_sizes();
  append(keys, {layers_key(),
                with(&Key::simpler, "reverse", attribute_key(op_type, "direction", "dir")),
                word("layout", kAttribute, {"0", "1"}),
                flag("bias", kOperand, "the bias B"),
                {"lens", kInts, kOperand, {}, {}, "sequence_lens", "sequence_lens"},
                state_key("h0", "initial_h")});
  append(keys, std::move(own));
  append(keys, {clip_key("clip", ""),
                {.name = "activations",
                 .kind = kWords,
                 .role = kAttribute,
                 .choices = names_of(all_activations()),
                 .neutral = {"Sigmoid", "Tanh"},
                 .feature_of = activation_feature},
                {"activation_alpha", kFloats, kAttribute, {}, {}, {}, "alpha"},
                {"activation_beta", kFloats, kAttribute, {}, {}, {}, "beta"},
                outputs_key(outputs),
                gain_key(),
                {"state", kWord, kForm, {"stacked", "batch", "unsqueezed", "zeros"}},
                {"weights", kWord, kForm, {"sliced"}},
                flag("pad", kForm, "an empty name for each absent input")});
  return {
      .name = lower_case(op_type),
      .family = lower_case(op_type),
      .op_type = op_type,
      .keys = std::move(keys),
      .build = add_recurrent,
      .read_node = read_recurrent_node,
      .sequence_form = [](const Stage& stage) { return SequenceForm{stage.text("layout") == "1"}; },
      .default_opset =
          [](ElementType type) {
            return type == ElementType::kBfloat16 ? std::optional(22) : std::nullopt;
          },
      .observe = observe_recurrent,
      .simplify = simplify_recurrent,
      .vary = vary_recurrent,
      .repair = repair_recurrent,
      .follow_length = follow_batch,
      .has_fixed_rank = true,
      .twin = op_type == "RNN" ? nullptr : recurrent_as_tflite,
      .never_exported = {"layout=1", "clip", "peepholes", "input_forget=1", "linear_before_reset=2",
                         "activation_alpha", "activation_beta", "lens=0"},
      .is_exported = has_exported_activations};
}

SequenceForm tflite_sequence_form(const Stage& stage) {
  return {!stage.has("time_major"), is_one_of(stage.text("operator"), {"cell", "basic"})};
}

StageKind tflite_layer(const std::string& family, Keys own, BuildStage<TfliteBuilder> build) {
  Keys keys = layer_sizes();
  append(keys, {flag("time_major", kOperand), flag("bias", kOperand, "a bias")});
  append(keys, std::move(own));
  keys.push_back(gain_key());
  return {.name = std::string(kTflitePrefix) + family,
          .family = family,
          .keys = std::move(keys),
          .build = build,
          .sequence_form = tflite_sequence_form,
          .observe = observe_recurrent,
          .vary = vary_recurrent,
          .has_fixed_rank = true,
          .twin = recurrent_as_onnx};
}

StageKind tflite_lstm() {
  StageKind kind = tflite_layer(
      "lstm",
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
       clip_key("cell_clip", "0"),
       fused_activation_key({"TANH", "NONE", "RELU", "RELU_N1_TO_1", "RELU6"}),
       flag("hybrid", kOperand, "a hybrid form (float32 data with int8 weights)"),
       needing("hybrid", flag("asymmetric_quantize_inputs", kAttribute)),
       flag("diagonal", kOperand, "diagonal_recurrent_tensors"),
       flag("merge_outputs", kAttribute),
       {"auxiliary", kWord, kOperand, {"weights", "crossed"}, {}, "the auxiliary input"},
       flag("narrow", kForm, "the 8x8->8 kernel"),
       {"cell_power", kInt, kOperand, {}, "-11", "a cell scale other than 2^-11"}},
      add_tflite_lstm);
  kind.op_type = "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM";
  kind.read_node = read_tflite_lstm_node;
  kind.never_exported = {"operator=bidirectional",
                         "operator=cell",
                         "operator=basic",
                         "cifg",
                         "peepholes",
                         "projection",
                         "layer_norm",
                         "diagonal",
                         "cell_clip=0.25",
                         "fused_activation_function=NONE",
                         "fused_activation_function=RELU_N1_TO_1",
                         "fused_activation_function=RELU6",
                         "fused_activation_function=RELU"};
  return kind;
}

StageKind tflite_gru() {
  return tflite_layer(
      "gru",
      {layers_key(), state_key("h0", "initial_h"), flag("reset_after", kOperand),
       flag("per_channel", kOperand, "a scale for each channel"),
       with(&Key::is_feature, true,
            no_trait(word("form", kForm, {"unrolled", "while", "static_while"}))),
       word("split", kForm, {"split", "split_v", "strided_slice"}),
       needing("h0", {"state", kWord, kForm, {"stacked"}}), outputs_key({"y", "h"})},
      add_tflite_gru);
}

}  // namespace

OperatorCases recurrent_cases() {
  OperatorCases cases{
      recurrent_families(),
      {onnx_layer(
           "LSTM",
           {state_key("c0", "initial_c"), flag("peepholes", kOperand, "the peephole input P"),
            word("input_forget", kAttribute, {"0", "1"})},
           {"y", "h", "c"}),
       onnx_layer("GRU", {word("linear_before_reset", kAttribute, {"0", "1", "2"})}, {"y", "h"}),
       onnx_layer("RNN", {}, {"y", "h"}), tflite_lstm(), tflite_gru()},
      recurrent_faults()};
  append(cases.faults, activation_faults());
  append(cases.faults, tflite_lstm_faults());
  return cases;
}

}  // namespace opdiff
