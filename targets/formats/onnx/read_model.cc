#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/wiring.h"
#include "targets/formats/onnx/external_data.h"
#include "targets/formats/onnx/messages.h"
#include "targets/formats/onnx/model.h"
#include "targets/formats/onnx/tensor_proto.h"

namespace opdiff {
namespace {

bool is_default_domain(std::string_view domain) { return is_one_of(domain, {"", "ai.onnx"}); }

struct OnnxReader {
  const std::optional<Path>& file;
  const LocalFunctions& functions;
  int opset;
  bool is_lenient;
  int depth = 0;
  bool is_last_reader = false;  // whether nothing reads the message afterwards

  [[nodiscard]] Graph read_graph(onnx::GraphProto& proto) const;
  void read_initializers(onnx::GraphProto& proto, Graph& graph) const;
  [[nodiscard]] Node read_node(onnx::NodeProto& proto) const;
  [[nodiscard]] Attribute read_attribute(onnx::AttributeProto& proto) const;
};

Attribute OnnxReader::read_attribute(onnx::AttributeProto& proto) const {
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
    case Proto::GRAPH: {
      const OnnxReader inner{file, functions, opset, true, depth + 1};
      Graph graph = inner.read_graph(*proto.mutable_g());
      // A subgraph is written anew for a reproducer, which must not need the model's functions.
      if (std::ranges::any_of(graph.nodes, &Node::calls_function)) {
        onnx::GraphProto expanded = proto.g();
        functions.expand(expanded);
        graph = inner.read_graph(expanded);
      }
      return std::make_shared<const Graph>(std::move(graph));
    }
    case Proto::TENSOR:
      if (is_lenient && proto.t().data_type() == onnx::TensorProto::STRING) return OtherAttribute{};
      return from_proto(*proto.mutable_t(), file);
    case Proto::SPARSE_TENSOR:
      return from_proto(*proto.mutable_sparse_tensor(), file);
    default:
      return OtherAttribute{};
  }
}

Node OnnxReader::read_node(onnx::NodeProto& proto) const {
  Node node{
      is_default_domain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
      {proto.input().begin(), proto.input().end()},
      {proto.output().begin(), proto.output().end()},
      {},
      proto.name()};
  node.calls_function = functions.called_by(proto) != nullptr;
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    OPDIFF_REQUIRE(node.attributes.emplace(attribute.name(), read_attribute(attribute)).second,
                   "node '{}' ({}) has attribute {} twice", node.name, node.op_type,
                   attribute.name());
  }
  return node;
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

bool holds_tensors(const onnx::ValueInfoProto& proto) {
  return proto.type().has_tensor_type() &&
         proto.type().tensor_type().elem_type() != onnx::TensorProto::STRING;
}

bool is_untyped(const onnx::ValueInfoProto& proto) {
  return proto.type().value_case() == onnx::TypeProto::VALUE_NOT_SET ||
         (proto.type().has_tensor_type() && proto.type().tensor_type().elem_type() == 0);
}

bool gives_no_tensor(const Node& node) {
  return is_one_of(node.op_type,
                   {"SequenceConstruct", "SequenceEmpty", "SequenceErase", "SequenceInsert",
                    "SequenceMap", "SplitToSequence", "Optional", "ai.onnx.ml.ZipMap"});
}

void OnnxReader::read_initializers(onnx::GraphProto& proto, Graph& graph) const {
  const auto add_constant = [&](const std::string& name, Tensor value) {
    OPDIFF_REQUIRE(graph.constants.emplace(name, std::move(value)).second,
                   "two initializers are named '{}'", name);
  };
  for (auto& dense : *proto.mutable_initializer()) {
    if (is_lenient && dense.data_type() == onnx::TensorProto::STRING) {
      graph.opaque.insert(dense.name());
      continue;
    }
    // Taking the data keeps a large model from being held twice.
    add_constant(dense.name(), (is_lenient || is_last_reader) && depth == 0
                                   ? take_from_proto(dense, file)
                                   : from_proto(dense, file));
  }
  for (auto& sparse : *proto.mutable_sparse_initializer()) {
    Tensor value = from_proto(sparse, file);
    add_constant(sparse.values().name(), std::move(value));
  }
}

Graph OnnxReader::read_graph(onnx::GraphProto& proto) const {
  Graph graph;
  graph.opset = opset;
  read_initializers(proto, graph);
  const auto port = [&](std::string_view role, const onnx::ValueInfoProto& value) {
    const bool is_opaque = is_lenient && !is_untyped(value) && !holds_tensors(value);
    if (is_opaque) graph.opaque.insert(value.name());
    return is_opaque || (is_untyped(value) && (is_lenient || role == "output"))
               ? Port{.name = value.name(), .has_type = false}
               : read_port(role, value);
  };
  for (const auto& input : proto.input()) graph.inputs.push_back(port("input", input));
  for (const auto& output : proto.output()) graph.outputs.push_back(port("output", output));
  for (auto& source : *proto.mutable_node()) {
    Node node = read_node(source);
    if (is_lenient) node.origin = std::ssize(graph.nodes);
    if (gives_no_tensor(node)) graph.opaque.insert(node.outputs.begin(), node.outputs.end());
    graph.nodes.push_back(std::move(node));
  }
  graph.nodes = in_order_of_use(std::move(graph.nodes));
  return graph;
}

}  // namespace

onnx::ModelProto parse_onnx(std::string_view bytes) {
  onnx::ModelProto model;
  OPDIFF_REQUIRE(
      model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && model.has_graph(),
      "it is not an ONNX model, or is cut short");
  return model;
}

int opset_of(const onnx::ModelProto& model) {
  // Where every node is in a function, only the functions have to import the default domain.
  std::vector imports{&model.opset_import()};
  for (const onnx::FunctionProto& function : model.functions())
    imports.push_back(&function.opset_import());
  for (const auto* each : imports) {
    for (const auto& imported : *each) {
      if (is_default_domain(imported.domain()))
        return static_cast<int>(std::clamp<int64_t>(imported.version(), 0, INT_MAX));
    }
  }
  return 0;
}

Graph read_any_graph(onnx::GraphProto& proto, const LocalFunctions& functions, int opset,
                     const std::optional<Path>& file) {
  return OnnxReader{file, functions, opset, true}.read_graph(proto);
}

Case read_onnx(std::string_view bytes, const std::optional<Path>& file, bool is_for_target) {
  onnx::ModelProto model = parse_onnx(bytes);
  OPDIFF_REQUIRE(opset_of(model) > 0, "the model imports no opset for ONNX's default domain");
  if (is_for_target) require_fits_one_message(model);
  inline_data_of_functions(model, file);
  const LocalFunctions functions(model);
  const bool is_read_once = !is_for_target && model.functions().empty();
  const OnnxReader reader{file, functions, opset_of(model), false, 0, is_read_once};
  Case test{reader.read_graph(*model.mutable_graph()), {}};
  if (is_for_target) test.model_bytes = model.SerializeAsString();
  // The reference gets the functions' nodes, and a target the functions.
  if (std::ranges::any_of(test.graph.nodes, &Node::calls_function)) {
    functions.expand(*model.mutable_graph());
    test.graph = reader.read_graph(*model.mutable_graph());
  }
  return test;
}

}  // namespace opdiff
