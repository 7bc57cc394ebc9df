#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>

#include "targets/formats/onnx/messages.h"
#include "targets/formats/onnx/model.h"
#include "targets/formats/onnx/tensor_proto.h"

namespace opdiff {
namespace {

void write_graph(const Graph& graph, onnx::GraphProto& proto) {
  proto.set_name("case");
  for (const Port& port : graph.inputs) write_port(port, *proto.add_input());
  for (const Port& port : graph.outputs) write_port(port, *proto.add_output());
  for (const auto& [name, value] : graph.constants) to_proto(value, name, *proto.add_initializer());
  for (const Node& node : graph.nodes) write_node(node, *proto.add_node());
}

// The domain in "domain.OpType". It is empty for ONNX's own operators.
std::string domain_of(const Node& node) {
  const size_t dot = node.op_type.rfind('.');
  return dot == std::string::npos ? "" : node.op_type.substr(0, dot);
}

void add_domains(const Graph& graph, std::set<std::string>& domains) {
  for (const Node& node : graph.nodes) {
    domains.insert(domain_of(node));
    for (const auto& attribute : node.attributes) {
      if (const auto* inner = std::get_if<Subgraph>(&attribute.second))
        add_domains(**inner, domains);
    }
  }
}

struct AttributeWriter {
  using Proto = onnx::AttributeProto;
  Proto& proto;

  Proto::AttributeType operator()(int64_t value) const {
    proto.set_i(value);
    return Proto::INT;
  }
  Proto::AttributeType operator()(float value) const {
    proto.set_f(value);
    return Proto::FLOAT;
  }
  Proto::AttributeType operator()(const std::string& value) const {
    proto.set_s(value);
    return Proto::STRING;
  }
  Proto::AttributeType operator()(const Ints& values) const {
    proto.mutable_ints()->Add(values.begin(), values.end());
    return Proto::INTS;
  }
  Proto::AttributeType operator()(const Floats& values) const {
    proto.mutable_floats()->Add(values.begin(), values.end());
    return Proto::FLOATS;
  }
  Proto::AttributeType operator()(const Strings& values) const {
    for (const std::string& value : values) proto.add_strings(value);
    return Proto::STRINGS;
  }
  Proto::AttributeType operator()(const Tensor& value) const {
    to_proto(value, "", *proto.mutable_t());
    return Proto::TENSOR;
  }
  Proto::AttributeType operator()(const Subgraph& value) const {
    write_graph(*value, *proto.mutable_g());
    return Proto::GRAPH;
  }
  Proto::AttributeType operator()(OtherAttribute /*unused*/) const {
    fail("attribute {} is of a kind that cannot be written", proto.name());
  }
};

}  // namespace

int ir_version_for(int opset) {
  constexpr int kLowest = 4;  // before it, every constant would have to be an input too
  constexpr std::array kFirstOpsetOfNext{10, 11, 12, 15, 19, 21, 23, 24, 25, 29};
  return kLowest + static_cast<int>(std::ranges::count_if(
                       kFirstOpsetOfNext, [&](int first) { return opset >= first; }));
}

void write_node(const Node& node, onnx::NodeProto& proto) {
  const std::string domain = domain_of(node);
  proto.set_op_type(node.op_type.substr(domain.empty() ? 0 : domain.size() + 1));
  if (!domain.empty()) proto.set_domain(domain);
  proto.set_name(node.name);
  for (const std::string& name : node.inputs) proto.add_input(name);
  for (const std::string& name : node.outputs) proto.add_output(name);
  for (const auto& [name, value] : node.attributes) {
    onnx::AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    attribute.set_type(std::visit(AttributeWriter{attribute}, value));
  }
}

void write_port(const Port& port, onnx::ValueInfoProto& proto) {
  proto.set_name(port.name);
  if (!port.has_type) return;
  auto& declared = *proto.mutable_type()->mutable_tensor_type();
  declared.clear_shape();
  declared.set_elem_type(static_cast<int>(port.type));
  if (!port.dimensions) return;
  auto& shape = *declared.mutable_shape();
  for (const Dimension& dimension : *port.dimensions) {
    auto& written = *shape.add_dim();
    if (dimension.length) {
      written.set_dim_value(*dimension.length);
    } else if (!dimension.symbol.empty()) {
      written.set_dim_param(dimension.symbol);
    }
  }
}

std::string write_onnx(const Graph& graph) {
  onnx::ModelProto model;
  model.set_ir_version(ir_version_for(graph.opset));
  model.set_producer_name("opdiff");
  auto& imported = *model.add_opset_import();
  imported.set_domain("");
  imported.set_version(graph.opset);
  std::set<std::string> domains;
  add_domains(graph, domains);
  domains.erase("");
  for (const std::string& domain : domains) {
    auto& other = *model.add_opset_import();
    other.set_domain(domain);
    other.set_version(1);
  }
  write_graph(graph, *model.mutable_graph());
  OPDIFF_REQUIRE(model.ByteSizeLong() <= kMaxFileBytes,
                 "the model has {} bytes, past the limit of {} for one that is sent to a target",
                 model.ByteSizeLong(), kMaxFileBytes);
  return model.SerializeAsString();
}

}  // namespace opdiff
