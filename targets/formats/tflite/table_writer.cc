#include "targets/formats/tflite/table_writer.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/tflite/states.h"
#include "targets/formats/packing.h"

namespace opdiff::tfl {

using flatbuffers::Offset;

Offset<flatbuffers::Vector<int32_t>> TableWriter::list(const Ints& values) {
  return out.CreateVector(std::vector<int32_t>(values.begin(), values.end()));
}

Offset<flatbuffers::Vector<int32_t>> TableWriter::list(const Strings& names,
                                                       const Indices& indices) {
  Ints values;
  for (const std::string& name : names) values.push_back(name.empty() ? -1 : indices.at(name));
  return list(values);
}

Offset<flatbuffers::Vector<int32_t>> TableWriter::list(const std::vector<Port>& ports,
                                                       const Indices& indices) {
  Strings names;
  for (const Port& port : ports) names.push_back(port.name);
  return list(names, indices);
}

Offset<flatbuffers::Vector<Offset<file::Alias>>> TableWriter::aliases(
    const std::vector<Port>& ports, const Indices& indices) {
  std::vector<Offset<file::Alias>> all;
  for (const Port& port : ports) {
    all.push_back(file::CreateAliasDirect(
        out, (port.alias.empty() ? port.name : port.alias).c_str(), indices.at(port.name)));
  }
  return out.CreateVector(all);
}

uint32_t TableWriter::add_buffer(const Tensor& data) {
  const std::string bytes = pack(data);
  out.ForceVectorAlignment(bytes.size(), 1, /*alignment=*/16);
  buffers.push_back(file::CreateBuffer(
      out, out.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size())));
  return buffers.size() - 1;
}

Offset<file::Tensor> TableWriter::tensor(const Graph& graph, const std::string& name) {
  const Declaration& declared = graph.declaration(name);
  const Quantization& q = declared.quantization;
  const uint32_t buffer = graph.constants.contains(name) ? add_buffer(graph.constants.at(name)) : 0;
  const Offset<file::Quantization> quantization =
      q.scales.empty()
          ? file::CreateQuantization(out)
          : file::CreateQuantizationDirect(out, nullptr, nullptr, &q.scales, &q.zero_points, 0, 0,
                                           static_cast<int32_t>(q.axis));
  const auto shape = list(declared.shape);
  const auto signature = declared.signature.empty() ? 0 : list(declared.signature);
  const bool is_variable =
      std::ranges::find(graph.variables, name, &Variable::name) != graph.variables.end();
  return file::CreateTensor(
      out, shape, declared.is_resource ? kResourceType : code_of_type(declared.type), buffer,
      out.CreateString(name), quantization, is_variable, 0, signature, true);
}

std::vector<std::pair<std::string, std::string>> TableWriter::overwritten(const Node& node) {
  const std::vector<size_t> slots = state_slots(node);
  std::vector<std::pair<std::string, std::string>> states;
  size_t output = node.outputs.size() - slots.size();
  for (const size_t slot : slots)
    states.emplace_back(node.outputs.at(output++), node.inputs.at(slot));
  return states;
}

Offset<file::Opaque> TableWriter::options(const Node& node, const OptionsTable& table) {
  using enum OptionField::Kind;
  // What the table refers to must be written before it begins.
  std::map<int, uint32_t> referred;
  for (const OptionField& field : table.fields) {
    if (field.kind == kInts) referred[field.id] = list(node.get<Ints>(field.name, {})).o;
    if (field.kind == kText)
      referred[field.id] = out.CreateString(node.get<std::string>(field.name, "")).o;
    if (field.kind != kSubgraph) continue;
    referred[field.id] = graphs.size();
    add_graph(*node.required<Subgraph>(field.name));
  }
  const flatbuffers::uoffset_t start = out.StartTable();
  for (const OptionField& field : table.fields) {
    const flatbuffers::voffset_t place = flatbuffers::FieldIndexToOffset(field.id);
    if (field.kind == kSubgraph) out.AddElement<uint32_t>(place, referred[field.id], 0);
    if (!node.attributes.contains(field.name)) continue;
    if (field.kind == kInts || field.kind == kText)
      out.AddOffset(place, Offset<void>(referred[field.id]));
    if (field.kind == kFloat) out.AddElement(place, node.required<float>(field.name), 0.0F);
    if (field.kind == kInt)
      out.AddElement<int32_t>(place, node.required<int64_t>(field.name), field.otherwise);
    if (field.kind != kByte) continue;
    out.AddElement<uint8_t>(place,
                            field.words.empty() ? node.required<int64_t>(field.name)
                                                : choice(node, field.name, field.words),
                            field.otherwise);
  }
  return out.EndTable(start);
}

Offset<file::Operator> TableWriter::operation(const Node& node, const Graph& graph,
                                              const Indices& indices) {
  const std::string name = node.op_type.substr(kTflitePrefix.size());
  const int version = node.version > 0 ? node.version : operator_version(node, graph);
  const Code code = name.starts_with(kCustomPrefix)
                        ? Code{kCustomCode, version, name.substr(kCustomPrefix.size())}
                        : Code{builtin_code(name), version};
  if (!contains(codes, code)) codes.push_back(code);
  const uint32_t code_index = std::ranges::find(codes, code) - codes.begin();
  const Strings results = results_of(node);
  const OptionsTable& table = options_of(name);
  // An empty table is not the same as none: MIRROR_PAD then has no mode.
  const auto tag = static_cast<uint8_t>(table.tag != 0 ? table.tag : node.options_type);
  const Offset<file::Opaque> written = tag == 0 ? 0 : options(node, table);
  const auto inputs = list(node.inputs, indices);
  const auto outputs = list(results, indices);
  return file::CreateOperator(out, code_index, inputs, outputs, tag, written, 0, 0, 0,
                              list(node.get<Strings>("intermediates", {}), indices));
}

TableWriter::Indices TableWriter::add_graph(const Graph& graph) {
  const size_t number = graphs.size();
  graphs.emplace_back();
  const auto states = overwritten(graph);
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
  const auto all_tensors = out.CreateVector(tensors);
  graphs[number] =
      file::CreateSubgraph(out, all_tensors, inputs, outputs, out.CreateVector(operators));
  return indices;
}

std::vector<std::pair<std::string, std::string>> TableWriter::overwritten(const Graph& graph) {
  std::vector<std::pair<std::string, std::string>> states;
  for (const Node& node : graph.nodes) append(states, overwritten(node));

  return states;
}

Strings TableWriter::results_of(const Node& node) {
  Strings results = node.outputs;
  results.resize(results.size() - overwritten(node).size());
  append(results, node.get<Strings>("scratch", {}));
  return results;
}

Offset<file::Signature> TableWriter::signature(const Graph& graph, const Indices& indices,
                                               const std::string& key, uint32_t subgraph) {
  const auto inputs = aliases(graph.inputs, indices);
  const auto outputs = aliases(graph.outputs, indices);
  return file::CreateSignature(out, inputs, outputs, out.CreateString(key), subgraph);
}

Offset<file::OperatorCode> TableWriter::operator_code(size_t index) {
  const Code& code = codes.at(index);
  return file::CreateOperatorCodeDirect(
      out, static_cast<int8_t>(std::min(code.builtin, 127)),
      code.custom_name.empty() ? nullptr : code.custom_name.c_str(), code.version, code.builtin);
}

}  // namespace opdiff::tfl
