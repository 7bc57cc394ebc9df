#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "targets/model_source.h"
#include "targets/onnx/messages.h"
#include "targets/onnx/tensor_proto.h"

namespace opdiff {
namespace {

// Before it, every initializer must be an input too.
constexpr int64_t kIrOfPlainInitializers = 4;

// The tag and length of a protobuf field of bytes.
std::string field_head(int number, size_t length) {
  using Stream = google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> head{};
  uint8_t* end =
      Stream::WriteVarint64ToArray(length, Stream::WriteTagToArray(number << 3 | 2, head.data()));
  return {head.data(), end};
}

// An initializer without its data, and that data. Weights are copied only once, into the file.
using Initializer = std::pair<const onnx::TensorProto*, std::string_view>;

std::string serialised(const onnx::ModelProto& shell, const onnx::GraphProto& graph,
                       const std::vector<Initializer>& initializers) {
  std::vector<std::pair<std::string, std::string_view>> parts{{graph.SerializeAsString(), ""}};
  for (const auto& [proto, data] : initializers) {
    const std::string head =
        proto->SerializeAsString() +
        (data.empty() ? "" : field_head(onnx::TensorProto::kRawDataFieldNumber, data.size()));
    parts.emplace_back(
        field_head(onnx::GraphProto::kInitializerFieldNumber, head.size() + data.size()) + head,
        data);
  }
  size_t length = 0;
  for (const auto& [head, data] : parts) length += head.size() + data.size();
  std::string file =
      shell.SerializeAsString() + field_head(onnx::ModelProto::kGraphFieldNumber, length);
  OPDIFF_REQUIRE(file.size() + length <= kMaxFileBytes,
                 "the model has {} bytes, past the limit of {}", file.size() + length,
                 kMaxFileBytes);
  file.reserve(file.size() + length);
  for (const auto& [head, data] : parts) file.append(head).append(data);
  return file;
}

template <class Protos>
const typename Protos::value_type* find_named(const Protos& protos, const std::string& name) {
  const auto found = std::find_if(protos.begin(), protos.end(),
                                  [&](const auto& proto) { return proto.name() == name; });
  return found == protos.end() ? nullptr : &*found;
}

// The function's nodes, with the caller's attributes in place of references to them.
onnx::GraphProto function_body(const onnx::FunctionProto& function, const onnx::NodeProto& call) {
  onnx::GraphProto body;
  Strings absent;
  for (int slot = 0; slot < function.input_size(); ++slot) {
    if (slot < call.input_size() && !call.input(slot).empty()) {
      body.add_input()->set_name(function.input(slot));
    } else {
      absent.push_back(function.input(slot));
    }
  }
  for (const std::string& name : function.output()) body.add_output()->set_name(name);
  for (const onnx::NodeProto& source : function.node()) {
    onnx::NodeProto& node = *body.add_node() = source;
    for (std::string& name : *node.mutable_input()) name = contains(absent, name) ? "" : name;
    node.clear_attribute();
    for (const onnx::AttributeProto& attribute : source.attribute()) {
      const auto* given = attribute.has_ref_attr_name()
                              ? find_named(call.attribute(), attribute.ref_attr_name())
                              : &attribute;
      if (given) (*node.add_attribute() = *given).set_name(attribute.name());
    }
  }
  return body;
}

class OnnxSource final : public ModelSource {
 public:
  OnnxSource(onnx::ModelProto shell, onnx::GraphProto proto, const std::optional<Path>& folder)
      : shell_(std::move(shell)),
        proto_(std::move(proto)),
        graph_(read_any_graph(proto_, opset_of(shell_), folder)) {
    nodes_.Swap(proto_.mutable_node());
    initializers_.Swap(proto_.mutable_initializer());
  }

  [[nodiscard]] const Graph& graph() const override { return graph_; }

  [[nodiscard]] std::string bytes() const override {
    onnx::GraphProto whole = proto_;
    *whole.mutable_node() = nodes_;
    return serialised(shell_, whole, initializers_of(graph_));
  }

  [[nodiscard]] std::string write_part(const Graph& edited) const override {
    onnx::ModelProto shell = shell_;
    shell.set_ir_version(std::max(shell.ir_version(), kIrOfPlainInitializers));
    onnx::GraphProto proto;
    proto.set_name("part");
    fill(proto, edited, false);
    return serialised(shell, proto, initializers_of(edited));
  }

  [[nodiscard]] std::string write_whole(const Graph& edited) const override {
    onnx::GraphProto proto = proto_;
    proto.clear_input();
    proto.clear_output();
    proto.clear_value_info();
    proto.clear_sparse_initializer();
    fill(proto, edited, true);
    std::set<std::string_view> inner;
    for (const Node& node : edited.nodes) inner.insert(node.outputs.begin(), node.outputs.end());
    for (const auto& constant : edited.constants) inner.insert(constant.first);
    for (const onnx::ValueInfoProto& value : proto_.value_info()) {
      if (inner.contains(value.name())) *proto.add_value_info() = value;
    }
    for (const auto& [name, value] : edited.constants) {
      if (shell_.ir_version() < kIrOfPlainInitializers && !find_named(proto.input(), name))
        write_port(Port::like(name, value), *proto.add_input());
    }
    return serialised(shell_, proto, initializers_of(edited));
  }

  [[nodiscard]] std::unique_ptr<ModelSource> inner(const Node& node,
                                                   const std::string& attribute) const override {
    const onnx::NodeProto& source = nodes_.at(static_cast<int>(node.origin));
    if (!attribute.empty()) {
      onnx::GraphProto body = find_named(source.attribute(), attribute)->g();
      for (const std::string& name : outer_reads_of(*node.required<Subgraph>(attribute)))
        body.add_input()->set_name(name);
      return std::make_unique<OnnxSource>(shell_, std::move(body), std::nullopt);
    }
    for (const onnx::FunctionProto& function : shell_.functions()) {
      if (function.name() == source.op_type() && function.domain() == source.domain())
        return std::make_unique<OnnxSource>(shell_, function_body(function, source), std::nullopt);
    }
    return nullptr;
  }

 private:
  [[nodiscard]] std::vector<Initializer> initializers_of(const Graph& edited) const {
    std::vector<Initializer> kept;
    for (const onnx::TensorProto& proto : initializers_) {
      const auto constant = edited.constants.find(proto.name());
      if (constant != edited.constants.end()) {
        kept.emplace_back(&proto, proto.has_raw_data() && proto.raw_data().empty()
                                      ? constant->second.bytes()
                                      : "");
      } else if (edited.opaque.contains(proto.name())) {
        kept.emplace_back(&proto, "");
      }
    }
    return kept;
  }

  void fill(onnx::GraphProto& proto, const Graph& edited, bool keeps_ports) const {
    for (const Node& node : edited.nodes) {
      onnx::NodeProto& written = *proto.add_node();
      if (node.origin < 0) {
        write_node(node, written);
        continue;
      }
      written = nodes_.at(static_cast<int>(node.origin));
      *written.mutable_input() = {node.inputs.begin(), node.inputs.end()};
      *written.mutable_output() = {node.outputs.begin(), node.outputs.end()};
    }
    const auto add_port = [&](const Port& port, const std::vector<Port>& old_ports,
                              const auto& old_protos, onnx::ValueInfoProto& written) {
      const onnx::ValueInfoProto* old = find_named(old_protos, port.name);
      if (old && (keeps_ports || contains(old_ports, port))) written = *old;
      if (!contains(old_ports, port)) write_port(port, written);
    };
    for (const Port& port : edited.inputs)
      add_port(port, graph_.inputs, proto_.input(), *proto.add_input());
    for (const Port& port : edited.outputs)
      add_port(port, graph_.outputs, proto_.output(), *proto.add_output());
    for (const auto& [name, value] : edited.constants) {
      if (!graph_.constants.contains(name)) to_proto(value, name, *proto.add_initializer());
    }
    for (const onnx::SparseTensorProto& sparse : proto_.sparse_initializer()) {
      if (edited.constants.contains(sparse.values().name()))
        *proto.add_sparse_initializer() = sparse;
    }
  }

  onnx::ModelProto shell_;  // without the graph
  onnx::GraphProto proto_;  // without these two
  google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes_;
  google::protobuf::RepeatedPtrField<onnx::TensorProto> initializers_;
  Graph graph_;
};

}  // namespace

std::unique_ptr<ModelSource> open_onnx(std::string bytes, const std::optional<Path>& folder) {
  onnx::ModelProto model = parse_onnx(std::exchange(bytes, {}));
  onnx::GraphProto proto = std::move(*model.mutable_graph());
  model.clear_graph();
  return std::make_unique<OnnxSource>(std::move(model), std::move(proto), folder);
}

}  // namespace opdiff
