#include "reference_ops/tflite/as_onnx.h"

#include "reference_ops/schema/registry.h"

namespace opdiff::tfl {

Tensors run_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                    Attributes attributes, size_t outputs) {
  const Node node{std::string(op_type), {}, Strings(outputs), std::move(attributes)};
  Invocation onnx{node, call.graph, kOpsetOfTflite, call.options, {}};
  for (const Tensor& input : inputs) onnx.inputs.push_back(&input);
  return operator_for(node, kOpsetOfTflite).evaluate(onnx);
}

Bound bound_as_onnx(const BoundInvocation& bounding, std::string_view op_type, const Bounds& inputs,
                    Attributes attributes) {
  const Node node{std::string(op_type), {}, {}, std::move(attributes)};
  Invocation call{node, bounding.call.graph, kOpsetOfTflite, bounding.call.options, {}};
  BoundInvocation onnx{call, {}, bounding.precision};
  for (const Bound& input : inputs) {
    call.inputs.push_back(&input.nominal());
    onnx.inputs.push_back(&input);
  }
  return operator_for(node, kOpsetOfTflite).bound(onnx).at(0);
}

}  // namespace opdiff::tfl
