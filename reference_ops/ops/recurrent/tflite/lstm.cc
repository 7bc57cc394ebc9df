#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/tflite/basic_lstm.h"
#include "reference_ops/ops/recurrent/tflite/integer_lstm.h"
#include "reference_ops/ops/recurrent/tflite/real_lstm.h"
#include "reference_ops/tflite/as_onnx.h"
#include "reference_ops/tflite/operators.h"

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

Tensors evaluate_any_lstm(const Invocation& call) {
  if (is_basic_lstm(call.node)) return evaluate_basic_lstm(call);
  Tensors outputs;
  Tensors states;
  for (const LstmLayer& layer : layers_of(call)) {
    const Tensors results =
        layer.is_integer() ? evaluate_integer_lstm(layer) : evaluate_real_lstm(layer);
    outputs.push_back(results[0]);
    append(states, {results[1], results[2]});
  }
  if (merges(call)) outputs = {merged(call, outputs)};
  append(outputs, std::move(states));
  return outputs;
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

std::vector<AttributeRule> attributes_with(std::vector<AttributeRule> rules) {
  append(rules, {{"fused_activation_function"},
                 {"cell_clip"},
                 {"proj_clip"},
                 {"asymmetric_quantize_inputs"},
                 {"intermediates"}});
  return rules;
}

}  // namespace

Operators lstm_operators() {
  return {
      {"tfl.UNIDIRECTIONAL_SEQUENCE_LSTM", 1, 24, 3,
       attributes_with({{"time_major"}, {"diagonal_recurrent_tensors"}}), evaluate_any_lstm,
       bound_any_lstm},
      {"tfl.BIDIRECTIONAL_SEQUENCE_LSTM", 1, 48, 6,
       attributes_with({{"time_major"}, {"merge_outputs"}}), evaluate_any_lstm, bound_any_lstm},
      // `scratch` names the BASIC kernel's last two outputs, which hold no result.
      {"tfl.LSTM", 1, 24, 3, attributes_with({{"kernel_type"}, {"scratch"}}), evaluate_any_lstm,
       bound_any_lstm},
  };
}

}  // namespace opdiff::tfl
