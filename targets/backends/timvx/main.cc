// The worker for VeriSilicon's driver: each ONNX model becomes one TIM-VX graph.

#include <dlfcn.h>
#include <tim/vx/context.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "operators.h"

// build.py defines these two.
#ifndef OPDIFF_DRIVER_FOLDER
#define OPDIFF_DRIVER_FOLDER ""
#endif
#ifndef OPDIFF_SDK_NAME
#define OPDIFF_SDK_NAME "unknown SDK"
#endif

namespace timvx {
namespace {

void check(bool succeeded, const std::string& action) {
  if (!succeeded) throw std::runtime_error("TIM-VX cannot " + action);
}

void add_node(Builder& builder, const Node& node) {
  static const std::map<std::string, void (*)(Builder&, const Node&)> mappings{
      {"LSTM", map_recurrent},  {"GRU", map_recurrent},       {"Resize", map_resize},
      {"Slice", map_slice},     {"Transpose", map_transpose}, {"Concat", map_concat},
      {"Reshape", map_reshape}, {"Squeeze", map_reshape},     {"Unsqueeze", map_reshape},
      {"Flatten", map_reshape}, {"Identity", map_reshape}};
  require(builder.model().opset > 0, "TFLite models");
  for (const int value : node.outputs)
    require(value < 0 || builder.model().values[value].type != kUnknown,
            node.op + " with a result of unknown shape");
  if (node.op == "QuantizeLinear") return builder.quantize(node);
  if (node.op == "DequantizeLinear") return builder.dequantize(node);
  require(mappings.count(node.op) > 0, node.op);
  builder.add_node(node, mappings.at(node.op));
}

class Session {
 public:
  Session(const Model& model, vx::Context& context)
      : model_(model), graph_(context.CreateGraph()), builder_(model, *graph_) {
    for (const Node& node : model.nodes) add_node(builder_, node);
    for (const int value : model.outputs) {
      const auto tensor = builder_.port(value).tensor;
      require(tensor && tensor->GetSpec().attr_ == vx::OUTPUT, "an output that no node computes");
    }
    check(graph_->Compile(), "compile the graph");
  }

  std::vector<Tensor> run(const std::vector<Tensor>& inputs) {
    for (size_t i = 0; i < model_.inputs.size(); ++i) {
      const Tensor& input = inputs.at(i);
      require(input.shape == model_.values[model_.inputs[i]].shape,
              "shapes that change between calls");
      const Operand port = builder_.port(model_.inputs[i]);
      if (!port.tensor) continue;
      const std::string data =
          port.encoding.type == input.type ? input.data : quantised(input, port.encoding).data;
      check(port.tensor->CopyDataToTensor(data.data(), data.size()), "take an input");
    }
    check(graph_->Run(), "run the graph");
    std::vector<Tensor> outputs;
    for (const int value : model_.outputs) {
      const Operand port = builder_.port(value);
      Constant result{port.encoding, port.shape,
                      std::string(port.tensor->GetSpec().GetByteSize(), '\0')};
      check(port.tensor->CopyDataFromTensor(result.data.data()), "give an output");
      if (port.encoding.type != model_.values[value].type)
        result = encoded(result.reals(), result.shape, {});
      outputs.push_back({result.encoding.type, result.shape, std::move(result.data)});
    }
    return outputs;
  }

 private:
  const Model& model_;

  std::shared_ptr<vx::Graph> graph_;
  Builder builder_;
};

// TIM-VX has no version of its own to ask, and only some builds export that of its ovxlib.
std::string version() {
  const auto ovxlib = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "vsi_nn_GetVersion"));
  return OPDIFF_SDK_NAME + (ovxlib ? std::string(", ") + ovxlib() : "");
}

// The simulator drops dump_core_graph.json where it runs, and dies if it cannot.
void leave_working_folder() {
  const auto own = std::filesystem::canonical("/proc/self/exe").parent_path();
  if (access(own.c_str(), W_OK) == 0) std::filesystem::current_path(own);
}

Backend start(const Options&) {
  leave_working_folder();
  // The driver compiles its shaders with headers from there. A board does not have this folder.
  if (access(OPDIFF_DRIVER_FOLDER, F_OK) == 0) setenv("VIVANTE_SDK_DIR", OPDIFF_DRIVER_FOLDER, 0);

  return {version(), [context = vx::Context::Create()](const Model& model) -> Run {
            return [session = std::make_shared<Session>(model, *context)](
                       const std::vector<Tensor>& inputs) { return session->run(inputs); };
          }};
}

}  // namespace
}  // namespace timvx

int main(int argc, char** argv) { return opdiff::worker::serve(argc, argv, timvx::start); }
