#include "targets/formats/tflite/model.h"
#include "targets/formats/tflite/resources.h"
#include "targets/formats/tflite/table_writer.h"

namespace opdiff {

std::string write_tflite(const Graph& graph) {
  const Graph lowered = tfl::with_resource_variables(graph);
  namespace file = tfl::file;
  tfl::TableWriter tables;
  tables.buffers.push_back(file::CreateBuffer(tables.out));  // buffer 0 stands for no data
  const std::vector signatures{
      tables.signature(lowered, tables.add_graph(lowered), "serving_default")};
  std::vector<flatbuffers::Offset<file::OperatorCode>> codes;
  for (size_t k = 0; k < tables.codes.size(); ++k) codes.push_back(tables.operator_code(k));
  file::FinishModelBuffer(tables.out,
                          file::CreateModelDirect(tables.out, 3, &codes, &tables.graphs, "opdiff",
                                                  &tables.buffers, nullptr, nullptr, &signatures));
  return {reinterpret_cast<const char*>(tables.out.GetBufferPointer()), tables.out.GetSize()};
}

}  // namespace opdiff
