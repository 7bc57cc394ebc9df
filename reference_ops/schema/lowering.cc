#include "reference_ops/schema/lowering.h"

#include "reference_ops/schema/registry.h"

namespace opdiff::tfl {

namespace {

// Gelu is newer than the opset that the others are taken from.
int opset_to_lower(const Node& node) {
  return std::max(kOpsetOfTflite, operator_named(node.op_type).since);
}

Tensors apply_as_onnx(decltype(Operator::evaluate) Operator::*function, const Invocation& call,
                      const Node& node, const Tensors& inputs) {
  Invocation onnx{node, call.graph, opset_to_lower(node), call.options, {}};
  for (const Tensor& input : inputs) onnx.inputs.push_back(&input);
  return (operator_for(node, onnx.opset).*function)(onnx);
}

}  // namespace

Tensors run_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                    Attributes attributes, size_t outputs) {
  return apply_as_onnx(&Operator::evaluate, call,
                       {std::string(op_type), {}, Strings(outputs), std::move(attributes)}, inputs);
}

Tensors infer_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                      Attributes attributes) {
  return apply_as_onnx(&Operator::infer, call,
                       {std::string(op_type), {}, {}, std::move(attributes)}, inputs);
}

Bound bound_as_onnx(const BoundInvocation& bounding, std::string_view op_type, const Bounds& inputs,
                    Attributes attributes) {
  const Node node{std::string(op_type), {}, {}, std::move(attributes)};
  Invocation call{node, bounding.call.graph, opset_to_lower(node), bounding.call.options, {}};
  BoundInvocation onnx{call, {}, bounding.precision};
  for (const Bound& input : inputs) {
    call.inputs.push_back(&input.nominal());
    onnx.inputs.push_back(&input);
  }
  return operator_for(node, call.opset).bound(onnx).at(0);
}

}  // namespace opdiff::tfl
