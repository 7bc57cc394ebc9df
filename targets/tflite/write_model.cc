#include <schema_generated.h>

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/tflite/lstm_layer.h"
#include "targets/tflite/builtins.h"
#include "targets/tflite/model.h"

namespace opdiff {
namespace {

namespace file = tfl::file;
using flatbuffers::Offset;
using tfl::OptionField;
using Indices = std::map<std::string, int32_t, std::less<>>;

constexpr size_t kDataAlignment = 16;

class ModelWriter {
 public:
  std::string write(const Graph& graph) {
    buffers_.push_back(file::CreateBuffer(out_));  // buffer 0 stands for no data
    const Indices indices = add_graph(graph);
    const Offset<file::Signature> signature =
        file::CreateSignature(out_, aliases(graph.inputs, indices), aliases(graph.outputs, indices),
                              out_.CreateString("serving_default"));
    std::vector<Offset<file::OperatorCode>> codes;
    for (const auto& [code, version] : codes_) {
      codes.push_back(file::CreateOperatorCode(out_, static_cast<int8_t>(std::min(code, 127)), 0,
                                               version, code));
    }
    const std::vector<Offset<file::Signature>> signatures{signature};
    file::FinishModelBuffer(
        out_, file::CreateModelDirect(out_, 3, &codes, &graphs_, "opdiff", &buffers_, nullptr,
                                      nullptr, &signatures));
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }

 private:
  Offset<flatbuffers::Vector<int32_t>> list(const Ints& values) {
    return out_.CreateVector(std::vector<int32_t>(values.begin(), values.end()));
  }

  Offset<flatbuffers::Vector<int32_t>> list(const Strings& names, const Indices& indices) {
    Ints values;
    for (const std::string& name : names) values.push_back(name.empty() ? -1 : indices.at(name));
    return list(values);
  }

  Offset<flatbuffers::Vector<int32_t>> list(const std::vector<Port>& ports,
                                            const Indices& indices) {
    Strings names;
    for (const Port& port : ports) names.push_back(port.name);
    return list(names, indices);
  }

  Offset<flatbuffers::Vector<Offset<file::Alias>>> aliases(const std::vector<Port>& ports,
                                                           const Indices& indices) {
    std::vector<Offset<file::Alias>> all;
    for (const Port& port : ports) {
      all.push_back(file::CreateAliasDirect(
          out_, (port.alias.empty() ? port.name : port.alias).c_str(), indices.at(port.name)));
    }
    return out_.CreateVector(all);
  }

  uint32_t add_buffer(const Tensor& data) {
    out_.ForceVectorAlignment(data.bytes().size(), 1, kDataAlignment);
    buffers_.push_back(file::CreateBuffer(
        out_, out_.CreateVector(reinterpret_cast<const uint8_t*>(data.bytes().data()),
                                data.bytes().size())));
    return buffers_.size() - 1;
  }

  Offset<file::Tensor> tensor(const Graph& graph, const std::string& name) {
    const Declaration& declared = graph.declaration(name);
    const Quantization& q = declared.quantization;
    const uint32_t buffer =
        graph.constants.contains(name) ? add_buffer(graph.constants.at(name)) : 0;
    const Offset<file::Quantization> quantization =
        q.scales.empty()
            ? file::CreateQuantization(out_)
            : file::CreateQuantizationDirect(out_, nullptr, nullptr, &q.scales, &q.zero_points, 0,
                                             0, static_cast<int32_t>(q.axis));
    const auto shape = list(declared.shape);
    const auto signature = declared.signature.empty() ? 0 : list(declared.signature);
    const bool is_variable =
        std::ranges::find(graph.variables, name, &Variable::name) != graph.variables.end();
    return file::CreateTensor(out_, shape, tfl::code_of_type(declared.type), buffer,
                              out_.CreateString(name), quantization, is_variable, 0, signature,
                              true);
  }

  // Each new state of an LSTM, with the one that it overwrites. They are its last outputs.
  static std::vector<std::pair<std::string, std::string>> overwritten(const Node& node) {
    const std::vector<tfl::LstmSlots> directions = tfl::LstmSlots::of(node);
    std::vector<std::pair<std::string, std::string>> states;
    size_t output = node.outputs.size() - 2 * directions.size();
    for (const tfl::LstmSlots& slots : directions) {
      for (const size_t slot : {slots.h, slots.c})
        states.emplace_back(node.outputs.at(output++), node.inputs.at(slot));
    }
    return states;
  }

  Offset<file::Opaque> options(const Node& node, const tfl::OptionsTable& table) {
    using enum OptionField::Kind;
    // What the table refers to must be written before it begins.
    std::map<int, uint32_t> referred;
    for (const OptionField& field : table.fields) {
      if (field.kind == kInts) referred[field.id] = list(node.get<Ints>(field.name, {})).o;
      if (field.kind != kSubgraph) continue;
      referred[field.id] = graphs_.size();
      add_graph(*node.required<Subgraph>(field.name));
    }
    const flatbuffers::uoffset_t start = out_.StartTable();
    for (const OptionField& field : table.fields) {
      const flatbuffers::voffset_t place = flatbuffers::FieldIndexToOffset(field.id);
      if (field.kind == kSubgraph) out_.AddElement<uint32_t>(place, referred[field.id], 0);
      if (!node.attributes.contains(field.name)) continue;
      if (field.kind == kInts) out_.AddOffset(place, Offset<void>(referred[field.id]));
      if (field.kind == kFloat) out_.AddElement(place, node.required<float>(field.name), 0.0F);
      if (field.kind == kInt)
        out_.AddElement<int32_t>(place, node.required<int64_t>(field.name), field.otherwise);
      if (field.kind != kByte) continue;
      out_.AddElement<uint8_t>(place,
                               field.words.empty() ? node.required<int64_t>(field.name)
                                                   : choice(node, field.name, field.words),
                               field.otherwise);
    }
    return out_.EndTable(start);
  }

  Offset<file::Operator> operation(const Node& node, const Graph& graph, const Indices& indices) {
    const std::string name = node.op_type.substr(tfl::kPrefix.size());
    const std::pair code{tfl::builtin_code(name), tfl::operator_version(node, graph)};
    if (!contains(codes_, code)) codes_.push_back(code);
    const uint32_t code_index = std::ranges::find(codes_, code) - codes_.begin();
    Strings results = node.outputs;
    results.resize(results.size() - overwritten(node).size());
    append(results, node.get<Strings>("scratch", {}));
    const tfl::OptionsTable& table = tfl::options_of(name);
    const Offset<file::Opaque> written = table.tag == 0 ? 0 : options(node, table);
    const auto inputs = list(node.inputs, indices);
    const auto outputs = list(results, indices);
    return file::CreateOperator(out_, code_index, inputs, outputs, table.tag, written, 0, 0, 0,
                                list(node.get<Strings>("intermediates", {}), indices));
  }

  Indices add_graph(const Graph& graph) {
    const size_t number = graphs_.size();
    graphs_.emplace_back();
    std::vector<std::pair<std::string, std::string>> states;
    for (const Node& node : graph.nodes) append(states, overwritten(node));
    Indices indices;
    std::vector<Offset<file::Tensor>> tensors;
    for (const auto& declared : graph.declared) {
      if (std::ranges::any_of(states,
                              [&](const auto& state) { return state.first == declared.first; }))
        continue;
      indices[declared.first] = static_cast<int32_t>(tensors.size());
      tensors.push_back(tensor(graph, declared.first));
    }
    for (const auto& [after, before] : states) indices[after] = indices.at(before);
    std::vector<Offset<file::Operator>> operators;
    for (const Node& node : graph.nodes) operators.push_back(operation(node, graph, indices));
    const auto inputs = list(graph.inputs, indices);
    const auto outputs = list(graph.outputs, indices);
    const auto all_tensors = out_.CreateVector(tensors);
    graphs_[number] =
        file::CreateSubgraph(out_, all_tensors, inputs, outputs, out_.CreateVector(operators));
    return indices;
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<Offset<file::Buffer>> buffers_;
  std::vector<Offset<file::Subgraph>> graphs_;
  std::vector<std::pair<int, int>> codes_;  // with their versions
};

}  // namespace

std::string write_tflite(const Graph& graph) { return ModelWriter().write(graph); }

}  // namespace opdiff
