#include "reference_ops/core/collections.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/tflite/basic_lstm.h"
#include "reference_ops/ops/recurrent/tflite/integer_lstm.h"
#include "reference_ops/ops/recurrent/tflite/narrow_lstm.h"
#include "reference_ops/ops/recurrent/tflite/real_lstm.h"
#include "reference_ops/schema/lowering.h"

// A node's outputs are those in the file, then the new h and c of each direction.
namespace opdiff::tfl {
namespace {

std::vector<LstmLayer> layers_of(const Invocation& call) {
  std::vector<LstmLayer> layers;
  for (const LstmSlots& slots : LstmSlots::of(call.node))
    layers.emplace_back(call, slots, !layers.empty());
  return layers;
}

bool merges(const Invocation& call) { return call.node.get<int64_t>("merge_outputs", 0) != 0; }

Tensor merged(const Invocation& call, const Tensors& outputs) {
  return run_as_onnx(call, "Concat", outputs, {{"axis", int64_t{-1}}})[0];
}

// `run` gives the output, h and c of one direction.
Tensors results_of_layers(const Invocation& call, Tensors (*run)(const LstmLayer&)) {
  Tensors outputs;
  Tensors states;
  for (const LstmLayer& layer : layers_of(call)) {
    const Tensors results = run(layer);
    outputs.push_back(results[0]);
    append(states, {results[1], results[2]});
  }
  if (merges(call)) outputs = {merged(call, outputs)};
  append(outputs, std::move(states));
  return outputs;
}

Tensors infer_any_lstm(const Invocation& call) {
  if (is_basic_lstm(call.node)) return infer_basic_lstm(call);
  return results_of_layers(call, [](const LstmLayer& layer) {
    const Tensor& h = layer.operand(layer.slots.h);
    return Tensors{Tensor::placeholder(h.type(), layer.output_shape()), h,
                   layer.operand(layer.slots.c)};
  });
}

Tensors evaluate_any_lstm(const Invocation& call) {
  if (is_basic_lstm(call.node)) return evaluate_basic_lstm(call);
  return results_of_layers(call, [](const LstmLayer& layer) {
    if (layer.has_narrow_products()) return evaluate_narrow_lstm(layer);
    return layer.is_integer() ? evaluate_integer_lstm(layer) : evaluate_real_lstm(layer);
  });
}

// The backend's own output of each direction, where it is known.
std::vector<std::optional<Tensor>> observed_outputs(const BoundInvocation& bounding,
                                                    const std::vector<LstmLayer>& layers) {
  const ElementType type = bounding.call.inputs[0]->type();
  std::vector<std::optional<Tensor>> outputs(layers.size());
  if (!merges(bounding.call)) {
    for (size_t k = 0; k < layers.size(); ++k) {
      if (const Tensor* own = bounding.observed_as(k, type, layers[k].output_shape()))
        outputs[k] = *own;
    }
    return outputs;
  }
  Shape shape = layers[0].output_shape();
  shape.back() += layers[1].width;
  const Tensor* both = bounding.observed_as(0, type, shape);
  if (!both) return outputs;
  const Tensors parts =
      run_as_onnx(bounding.call, "Split", {*both, Tensor::list({layers[0].width, layers[1].width})},
                  {{"axis", int64_t{-1}}}, 2);
  return {parts[0], parts[1]};
}

Bound merged(const Invocation& call, const Bounds& outputs) {
  const Tensor nominal = merged(call, Tensors{outputs[0].nominal(), outputs[1].nominal()});
  Intervals ranges;
  for (int64_t row = 0; std::ssize(ranges) < nominal.size(); ++row) {
    for (const Bound& part : outputs) {
      const int64_t width = part.nominal().shape().back();
      for (int64_t j = 0; j < width; ++j) ranges.push_back(part.range(row * width + j));
    }
  }
  return {nominal, std::move(ranges)};
}

Bounds bound_any_lstm(const BoundInvocation& bounding) {
  if (is_basic_lstm(bounding.call.node)) return bound_basic_lstm(bounding);
  const std::vector<LstmLayer> layers = layers_of(bounding.call);
  Bounds outputs;
  Bounds states;
  for (const std::optional<Tensor>& observed : observed_outputs(bounding, layers)) {
    const Bounds results =
        bound_lstm(layers[outputs.size()], bounding, observed ? &*observed : nullptr);
    outputs.push_back(results[0]);
    append(states, {results[1], results[2]});
  }
  if (merges(bounding.call)) outputs = {merged(bounding.call, outputs)};
  append(outputs, std::move(states));
  return outputs;
}

// Which operands a layer needs depends on its others, so LstmLayer checks that. The BASIC kernel's
// five inputs are other ones than these rules name.
std::vector<InputRule> lstm_inputs(std::string_view op_type, size_t count) {
  using enum OperandRole;
  std::vector<InputRule> inputs(count, {"auxiliary input", kData, Arity::kOptional});
  const auto name = [&](std::span<const size_t> slots, std::string_view text, OperandRole role) {
    for (const size_t slot : slots) {
      if (slot != LstmSlots::kNoSlot) inputs.at(slot) = {text, role, Arity::kOptional};
    }
  };
  inputs[0] = {"input", kData};
  for (const LstmSlots& slots : LstmSlots::of({std::string(op_type), {}, {}})) {
    name(slots.weights, "input weights", kWeights);
    name(slots.recurrent, "recurrent weights", kWeights);
    name(slots.peepholes, "peephole", kWeights);
    name(slots.biases, "bias", kBias);
    name(slots.norms, "layer norm", kWeights);
    name(slots.auxiliary_weights, "auxiliary weights", kWeights);
    name({&slots.projection, 1}, "projection", kWeights);
    name({&slots.projection_bias, 1}, "projection bias", kBias);
    name(std::array{slots.h, slots.c}, "state", kData);
  }
  return inputs;
}

Operator lstm_operator(std::string_view op_type, size_t inputs, size_t outputs,
                       std::vector<AttributeRule> attributes) {
  AttributeRule activation = fused_activation_rule();
  activation.choices.emplace_back("TANH");
  append(attributes, {activation,
                      {.name = "cell_clip", .default_value = 0.0F},
                      {.name = "proj_clip", .default_value = 0.0F},
                      {.name = "asymmetric_quantize_inputs", .default_value = 0},
                      {.name = "intermediates", .layout = AttributeLayout::kList}});
  return {.op_type = op_type,
          .family = "lstm",
          .kind = OperatorKind::kRecurrent,
          .inputs = lstm_inputs(op_type, inputs),
          .max_outputs = outputs,
          .attributes = std::move(attributes),
          .readings = {&kHybridInFloat, &kOutputActivationIsTanh},
          .infer = infer_any_lstm,
          .evaluate = evaluate_any_lstm,
          .bound = bound_any_lstm};
}

}  // namespace

Operators lstm_operators() {
  return {
      lstm_operator("tfl.UNIDIRECTIONAL_SEQUENCE_LSTM", 24, 3,
                    {{.name = "time_major", .default_value = 0},
                     {.name = "diagonal_recurrent_tensors", .default_value = 0}}),
      lstm_operator("tfl.BIDIRECTIONAL_SEQUENCE_LSTM", 48, 6,
                    {{.name = "time_major", .default_value = 1},
                     {.name = "merge_outputs", .default_value = 0}}),
      // `scratch` names the BASIC kernel's last two outputs, which hold no result.
      lstm_operator("tfl.LSTM", 24, 3,
                    {{.name = "kernel_type", .choices = {"FULL", "BASIC"}},
                     {.name = "scratch", .layout = AttributeLayout::kList}}),
  };
}

}  // namespace opdiff::tfl
