#include "targets/formats/onnx/external_data.h"

#include <functional>

#include "reference_ops/core/error.h"
#include "targets/formats/onnx/tensor_proto.h"

namespace opdiff {
namespace {

using TensorVisitor = std::function<void(onnx::TensorProto&)>;

void visit_tensors(onnx::GraphProto& graph, const TensorVisitor& visit);

void visit_tensors(onnx::SparseTensorProto& sparse, const TensorVisitor& visit) {
  visit(*sparse.mutable_values());
  visit(*sparse.mutable_indices());
}

void visit_tensors(onnx::NodeProto& node, const TensorVisitor& visit) {
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
    if (attribute.has_t()) visit(*attribute.mutable_t());
    if (attribute.has_sparse_tensor()) visit_tensors(*attribute.mutable_sparse_tensor(), visit);
    if (attribute.has_g()) visit_tensors(*attribute.mutable_g(), visit);
  }
}

void visit_tensors(onnx::GraphProto& graph, const TensorVisitor& visit) {
  for (auto& dense : *graph.mutable_initializer()) visit(dense);
  for (auto& sparse : *graph.mutable_sparse_initializer()) visit_tensors(sparse, visit);
  for (onnx::NodeProto& node : *graph.mutable_node()) visit_tensors(node, visit);
}

void visit_tensors_of_functions(onnx::ModelProto& model, const TensorVisitor& visit) {
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    for (onnx::NodeProto& node : *function.mutable_node()) visit_tensors(node, visit);
  }
}

}  // namespace

void require_fits_one_message(onnx::ModelProto& model) {
  uintmax_t bytes = model.ByteSizeLong();
  const TensorVisitor add = [&](const onnx::TensorProto& tensor) {
    within(fmt::format("tensor '{}'", tensor.name()), [&] { bytes += external_bytes(tensor); });
  };
  visit_tensors(*model.mutable_graph(), add);
  visit_tensors_of_functions(model, add);
  OPDIFF_REQUIRE(bytes <= kMaxFileBytes,
                 "with its external data it has {} bytes, past the limit of {} for a model that is "
                 "sent to a target",
                 bytes, kMaxFileBytes);
}

void inline_data_of_functions(onnx::ModelProto& model, const std::optional<Path>& file) {
  visit_tensors_of_functions(
      model, [&](onnx::TensorProto& tensor) { inline_external_data(tensor, file); });
}

}  // namespace opdiff
