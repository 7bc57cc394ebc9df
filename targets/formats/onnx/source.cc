#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "targets/formats/model_source.h"
#include "targets/formats/onnx/external_data.h"
#include "targets/formats/onnx/messages.h"
#include "targets/formats/onnx/tensor_proto.h"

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
  // Fields go in the order of their numbers, since OpenVINO recognises a file by its first ones.
  google::protobuf::UnknownFieldSet before;
  google::protobuf::UnknownFieldSet after;
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(shell.SerializeAsString());
  for (int k = 0; k < fields.field_count(); ++k)
    (fields.field(k).number() < onnx::ModelProto::kGraphFieldNumber ? before : after)
        .AddField(fields.field(k));
  std::string file;
  std::string tail;
  before.SerializeToString(&file);
  after.SerializeToString(&tail);
  file += field_head(onnx::ModelProto::kGraphFieldNumber, length);
  const size_t total = file.size() + length + tail.size();
  OPDIFF_REQUIRE(total <= kMaxFileBytes, "the model has {} bytes, past the limit of {}", total,
                 kMaxFileBytes);
  file.reserve(total);
  for (const auto& [head, data] : parts) file.append(head).append(data);
  file += tail;
  return file;
}

template <class Protos>
const typename Protos::value_type* find_named(const Protos& protos, const std::string& name) {
  const auto found = std::find_if(protos.begin(), protos.end(),
                                  [&](const auto& proto) { return proto.name() == name; });
  return found == protos.end() ? nullptr : &*found;
}

// The places of a list's entries, by name.
class NameIndex {
 public:
  template <class Protos>
  explicit NameIndex(const Protos& protos) {
    for (int k = 0; k < protos.size(); ++k) places_.emplace(protos[k].name(), k);
  }
  [[nodiscard]] std::optional<int> find(const std::string& name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::map<std::string, int> places_;
};

// A model without its graph. The sources of its subgraphs and functions share it.
struct ModelShell {
  explicit ModelShell(onnx::ModelProto model) : proto(std::move(model)), functions(proto) {
    bare.set_ir_version(std::max(proto.ir_version(), kIrOfPlainInitializers));
    *bare.mutable_opset_import() = proto.opset_import();
    for (const onnx::FunctionProto& function : proto.functions()) {
      for (const onnx::OperatorSetIdProto& own : function.opset_import()) {
        if (std::ranges::count(bare.opset_import(), own.domain(),
                               &onnx::OperatorSetIdProto::domain) == 0)
          *bare.add_opset_import() = own;
      }
    }
  }

  // A model for the part. It has only the functions that the nodes call, so that a small piece
  // stays small.
  [[nodiscard]] onnx::ModelProto for_part(const onnx::GraphProto& part) const {
    std::set<const onnx::FunctionProto*> called;
    onnx::ModelProto shell = bare;
    add_functions(part.node(), called, shell);
    return shell;
  }

  onnx::ModelProto proto;
  LocalFunctions functions;
  onnx::ModelProto bare;  // its versions, and every opset that it or a function imports

 private:
  void add_functions(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes,
                     std::set<const onnx::FunctionProto*>& called, onnx::ModelProto& shell) const {
    for (const onnx::NodeProto& node : nodes) {
      for (const onnx::AttributeProto& attribute : node.attribute())
        add_functions(attribute.g().node(), called, shell);
      const onnx::FunctionProto* function = functions.called_by(node);
      if (!function || !called.insert(function).second) continue;
      add_functions(function->node(), called, shell);
      *shell.add_functions() = *function;
    }
  }
};

class OnnxSource final : public ModelSource {
 public:
  // The node that holds a subgraph in `attribute`, or that calls a function if that is empty.
  struct Holder {
    const OnnxSource* source;
    int node;
    std::string attribute;
  };

  OnnxSource(std::shared_ptr<const ModelShell> shell, onnx::GraphProto proto,
             const std::optional<Path>& file, std::optional<Holder> holder = {})
      : shell_(std::move(shell)),
        holder_(std::move(holder)),
        proto_(std::move(proto)),
        graph_(read_any_graph(proto_, shell_->functions, opset_of(shell_->proto), file)),
        input_places_(proto_.input()),
        output_places_(proto_.output()),
        initializer_places_(proto_.initializer()) {
    nodes_.Swap(proto_.mutable_node());
    initializers_.Swap(proto_.mutable_initializer());
  }

  [[nodiscard]] const Graph& graph() const override { return graph_; }

  [[nodiscard]] std::string bytes() const override {
    onnx::GraphProto whole = proto_;
    *whole.mutable_node() = nodes_;
    return serialised(shell_->proto, whole, initializers_of(graph_));
  }

  [[nodiscard]] Strings signatures() const override { return {""}; }

  [[nodiscard]] std::unique_ptr<ModelSource> of_signature(const std::string& name) const override {
    fail("an ONNX model has no signatures, so it has no '{}'", name);
  }

  [[nodiscard]] std::string write_part(const Graph& edited) const override {
    onnx::GraphProto proto;
    proto.set_name("part");
    fill(proto, edited, false);
    return serialised(shell_->for_part(proto), proto, initializers_of(edited));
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
      if (shell_->proto.ir_version() < kIrOfPlainInitializers && !holder_ &&
          !find_named(proto.input(), name))
        write_port(Port::like(name, value), *proto.add_input());
    }
    return whole_file(shell_->proto, std::move(proto), initializers_of(edited));
  }

  [[nodiscard]] std::unique_ptr<ModelSource> inner(const Node& node,
                                                   const std::string& attribute) const override {
    const Holder holder{this, static_cast<int>(node.origin), attribute};
    const onnx::NodeProto& source = nodes_.at(holder.node);
    if (!attribute.empty()) {
      onnx::GraphProto body = find_named(source.attribute(), attribute)->g();
      for (const std::string& name : outer_reads_of(*node.required<Subgraph>(attribute)))
        body.add_input()->set_name(name);
      return std::make_unique<OnnxSource>(shell_, std::move(body), std::nullopt, holder);
    }
    if (!node.calls_function) return nullptr;
    return std::make_unique<OnnxSource>(shell_, shell_->functions.body_of(source), std::nullopt,
                                        holder);
  }

 private:
  // The file in which `graph` takes the place of this source's.
  [[nodiscard]] std::string whole_file(onnx::ModelProto shell, onnx::GraphProto graph,
                                       const std::vector<Initializer>& initializers) const {
    if (!holder_) return serialised(shell, graph, initializers);
    for (const auto& [proto, data] : initializers) {
      onnx::TensorProto& initializer = *graph.add_initializer() = *proto;
      if (!data.empty()) initializer.set_raw_data(std::string(data));
    }
    const OnnxSource& outer = *holder_->source;
    onnx::GraphProto around = outer.proto_;
    *around.mutable_node() = outer.nodes_;
    onnx::NodeProto& node = *around.mutable_node(holder_->node);
    if (holder_->attribute.empty()) call_own_function(node, graph, shell);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.name() != holder_->attribute) continue;
      // What it reads from outside is no input in the file.
      *graph.mutable_input() = attribute.g().input();
      *attribute.mutable_g() = graph;
    }
    return outer.whole_file(std::move(shell), std::move(around),
                            outer.initializers_of(outer.graph_));
  }

  [[nodiscard]] std::vector<Initializer> initializers_of(const Graph& edited) const {
    std::map<int, std::string_view> data_by_place;
    for (const auto& [name, value] : edited.constants) {
      const std::optional<int> place = initializer_places_.find(name);
      if (!place) continue;
      const onnx::TensorProto& proto = initializers_[*place];
      data_by_place[*place] = proto.has_raw_data() && proto.raw_data().empty() ? value.bytes() : "";
    }
    for (const std::string& name : edited.opaque) {
      if (const std::optional<int> place = initializer_places_.find(name))
        data_by_place.emplace(*place, "");
    }
    std::vector<Initializer> kept;
    for (const auto& [place, data] : data_by_place) kept.emplace_back(&initializers_[place], data);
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
    const auto add_port = [&](const Port& port, std::optional<int> place,
                              const std::vector<Port>& old_ports, const auto& old_protos,
                              onnx::ValueInfoProto& written) {
      const bool is_same = place && old_ports[*place] == port;
      if (place && (keeps_ports || is_same)) written = old_protos[*place];
      if (!is_same) write_port(port, written);
    };
    for (const Port& port : edited.inputs)
      add_port(port, input_places_.find(port.name), graph_.inputs, proto_.input(),
               *proto.add_input());
    for (const Port& port : edited.outputs)
      add_port(port, output_places_.find(port.name), graph_.outputs, proto_.output(),
               *proto.add_output());
    for (const auto& [name, value] : edited.constants) {
      if (!graph_.constants.contains(name)) to_proto(value, name, *proto.add_initializer());
    }
    for (const onnx::SparseTensorProto& sparse : proto_.sparse_initializer()) {
      if (edited.constants.contains(sparse.values().name()))
        *proto.add_sparse_initializer() = sparse;
    }
  }

  std::shared_ptr<const ModelShell> shell_;
  std::optional<Holder> holder_;
  onnx::GraphProto proto_;  // without these two
  google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes_;
  google::protobuf::RepeatedPtrField<onnx::TensorProto> initializers_;
  Graph graph_;
  NameIndex input_places_;
  NameIndex output_places_;
  NameIndex initializer_places_;
};

}  // namespace

std::unique_ptr<ModelSource> open_onnx(std::string bytes, const std::optional<Path>& file) {
  onnx::ModelProto model = parse_onnx(std::exchange(bytes, {}));
  require_fits_one_message(model);
  inline_data_of_functions(model, file);
  onnx::GraphProto proto = std::move(*model.mutable_graph());
  model.clear_graph();
  auto shell = std::make_shared<const ModelShell>(std::move(model));
  shell->functions.check_calls(proto);
  return std::make_unique<OnnxSource>(std::move(shell), std::move(proto), file);
}

}  // namespace opdiff
