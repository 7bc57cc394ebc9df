#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "reference_ops/core/collections.h"
#include "targets/onnx/model.h"
#include "targets/onnx/tensor_proto.h"

namespace opdiff {
namespace {

bool is_default_domain(std::string_view domain) { return is_one_of(domain, {"", "ai.onnx"}); }

Attribute read_attribute(onnx::AttributeProto& proto, const std::optional<Path>& folder) {
  using Proto = onnx::AttributeProto;
  switch (proto.type()) {
    case Proto::INT:
      return proto.i();
    case Proto::FLOAT:
      return proto.f();
    case Proto::STRING:
      return proto.s();
    case Proto::INTS:
      return Ints(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS:
      return Floats(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS:
      return Strings(proto.strings().begin(), proto.strings().end());
    case Proto::TENSOR:
      return from_proto(*proto.mutable_t(), folder);
    case Proto::SPARSE_TENSOR:
      return from_proto(*proto.mutable_sparse_tensor(), folder);
    default:
      return OtherAttribute{};
  }
}

Node read_node(onnx::NodeProto& proto, const std::optional<Path>& folder) {
  Node node{
      is_default_domain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
      {proto.input().begin(), proto.input().end()},
      {proto.output().begin(), proto.output().end()},
      {},
      proto.name()};
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    OPDIFF_REQUIRE(
        node.attributes.emplace(attribute.name(), read_attribute(attribute, folder)).second,
        "node '{}' ({}) has attribute {} twice", node.name, node.op_type, attribute.name());
  }
  return node;
}

// Graph editors leave nodes unsorted, and runtimes take that. Nodes on a cycle come last.
std::vector<Node> in_order_of_use(std::vector<Node> nodes) {
  std::map<std::string_view, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].outputs) producers.emplace(name, i);
  }
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<size_t> awaited(nodes.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].inputs) {
      if (name.empty() || !producers.contains(name)) continue;
      readers[producers.at(name)].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0) ready.insert(i);
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(nodes[next]));
    for (const size_t reader : readers[next]) {
      if (--awaited[reader] == 0) ready.insert(reader);
    }
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (awaited[i] > 0) sorted.push_back(std::move(nodes[i]));
  }
  return sorted;
}

Port read_port(std::string_view role, const onnx::ValueInfoProto& proto) {
  return within(fmt::format("{} '{}'", role, proto.name()), [&] {
    OPDIFF_REQUIRE(proto.type().has_tensor_type(), "it must be declared as a tensor, but is not");
    const auto& declared = proto.type().tensor_type();
    Port port{proto.name(), type_numbered(declared.elem_type())};
    if (!declared.has_shape()) return port;
    port.dimensions.emplace();
    for (const auto& dimension : declared.shape().dim()) {
      // Some exporters write -1 for an unknown length.
      const bool known = dimension.has_dim_value() && dimension.dim_value() >= 0;
      port.dimensions->push_back(known ? Dimension{dimension.dim_value()}
                                       : Dimension{{}, dimension.dim_param()});
    }
    return port;
  });
}

int read_opset(const onnx::ModelProto& model) {
  for (const auto& imported : model.opset_import()) {
    if (!is_default_domain(imported.domain())) continue;
    return static_cast<int>(std::clamp<int64_t>(imported.version(), 0, INT_MAX));
  }
  fail("the model imports no opset for ONNX's default domain");
}

}  // namespace

Case read_onnx(std::string_view bytes, const std::optional<Path>& folder,
               Strictness /*strictness*/) {
  onnx::ModelProto model;
  OPDIFF_REQUIRE(
      model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && model.has_graph(),
      "it is not an ONNX model, or is cut short");
  onnx::GraphProto& proto = *model.mutable_graph();
  Graph graph;
  graph.opset = read_opset(model);
  const auto add_constant = [&](const std::string& name, Tensor value) {
    OPDIFF_REQUIRE(graph.constants.emplace(name, std::move(value)).second,
                   "two initializers are named '{}'", name);
  };
  for (auto& dense : *proto.mutable_initializer()) {
    add_constant(dense.name(), from_proto(dense, folder));
  }
  for (auto& sparse : *proto.mutable_sparse_initializer()) {
    Tensor value = from_proto(sparse, folder);
    add_constant(sparse.values().name(), std::move(value));
  }
  for (const auto& input : proto.input()) graph.inputs.push_back(read_port("input", input));
  for (const auto& output : proto.output()) {
    const bool is_untyped =
        output.type().value_case() == onnx::TypeProto::VALUE_NOT_SET ||
        (output.type().has_tensor_type() && output.type().tensor_type().elem_type() == 0);
    graph.outputs.push_back(is_untyped ? Port{.name = output.name(), .has_type = false}
                                       : read_port("output", output));
  }
  for (auto& node : *proto.mutable_node()) graph.nodes.push_back(read_node(node, folder));
  graph.nodes = in_order_of_use(std::move(graph.nodes));
  const bool fits_one_message = model.ByteSizeLong() <= kMaxFileBytes;
  return {std::move(graph), {}, fits_one_message ? model.SerializeAsString() : ""};
}

}  // namespace opdiff
