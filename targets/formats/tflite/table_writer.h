#pragma once

#include <schema_generated.h>

#include "reference_ops/core/graph.h"
#include "targets/formats/tflite/builtins.h"

namespace opdiff::tfl {

// Writes the tables of a TFLite file. Any of its lists may begin with tables of an existing file.
class TableWriter {
 public:
  template <class Table>
  using Offset = flatbuffers::Offset<Table>;
  using Indices = std::map<std::string, int32_t, std::less<>>;

  Offset<flatbuffers::Vector<int32_t>> list(const Ints& values);
  Offset<flatbuffers::Vector<int32_t>> list(const Strings& names, const Indices& indices);
  Offset<flatbuffers::Vector<int32_t>> list(const std::vector<Port>& ports, const Indices& indices);
  Offset<file::Signature> signature(const Graph& graph, const Indices& indices,
                                    const std::string& key, uint32_t subgraph = 0);
  Offset<file::Tensor> tensor(const Graph& graph, const std::string& name);
  Offset<file::Operator> operation(const Node& node, const Graph& graph, const Indices& indices);
  Offset<file::OperatorCode> operator_code(size_t index);
  Indices add_graph(const Graph& graph);

  // Pairs each new state with the old one whose tensor it overwrites. An LSTM's new states are its
  // last outputs.
  static std::vector<std::pair<std::string, std::string>> overwritten(const Node& node);
  static std::vector<std::pair<std::string, std::string>> overwritten(const Graph& graph);
  // A node's outputs as the file lists them.
  static Strings results_of(const Node& node);

  struct Code {
    int builtin;
    int version;
    std::string custom_name{};
    friend bool operator==(const Code&, const Code&) = default;
  };

  flatbuffers::FlatBufferBuilder out;
  std::vector<Offset<file::Buffer>> buffers;
  std::vector<Offset<file::Subgraph>> graphs;
  std::vector<Code> codes;

 private:
  Offset<flatbuffers::Vector<Offset<file::Alias>>> aliases(const std::vector<Port>& ports,
                                                           const Indices& indices);
  uint32_t add_buffer(const Tensor& data);
  Offset<file::Opaque> options(const Node& node, const OptionsTable& table);
};

}  // namespace opdiff::tfl
