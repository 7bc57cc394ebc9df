#include "fuzz/entry/entry.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/graph_bounds.h"
#include "targets/formats/model_source.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/model.h"
#include "targets/formats/tflite/model.h"

// Models, and the .npy files that go with them.
void opdiff::fuzz_one(std::string_view bytes) {
  if (bytes.starts_with("\x93")) {
    const Tensor tensor = read_npy(bytes, ElementType::kInt4);
    return expect(read_npy(write_npy(tensor), tensor.type()) == tensor,
                  "a written tensor reads as another");
  }
  const bool is_tflite = has_tflite_identifier(bytes);
  const auto open = [&](std::string file) {
    return is_tflite ? open_tflite(std::move(file)) : open_onnx(std::move(file));
  };
  const std::unique_ptr<ModelSource> source = open(std::string(bytes));
  const Graph graph = (is_tflite ? read_tflite(bytes) : read_onnx(bytes)).graph;
  NamedTensors inputs;
  for (const Port& port : graph.inputs) {
    Shape shape;
    for (const Dimension& dimension : port.dimensions.value_or(std::vector<Dimension>{}))
      shape.push_back(dimension.length.value_or(2));
    inputs.emplace(port.name, Tensor(port.type, shape));
  }
  const Tensors outputs = evaluate(graph, inputs);
  const Case again = is_tflite ? read_tflite(write_tflite(graph)) : read_onnx(write_onnx(graph));
  expect(evaluate(again.graph, inputs) == outputs, "a written model gives other outputs");
  bound_graph(graph, inputs, {}, {}, outputs);
  expect(evaluate(open(source->write_whole(source->graph()))->graph(), inputs) == outputs,
         "an edited model gives other outputs");
}
