#pragma once

// A TIM-VX graph under construction. DequantizeLinear, an operator and QuantizeLinear become one
// operation on quantised tensors.

#include <opdiff/worker.h>
#include <tim/vx/graph.h>
#include <tim/vx/operation.h>
#include <tim/vx/tensor.h>

#include <deque>
#include <memory>

#include "host.h"

namespace timvx {

namespace vx = tim::vx;

// A tensor on the device. Its shape is in ONNX's order, which is the reverse of TIM-VX's.
struct Operand {
  std::shared_ptr<vx::Tensor> tensor{};
  Ints shape{};
  Encoding encoding{};
};

using Operands = std::vector<Operand>;

vx::ShapeType device_shape(const Ints& shape);

class Builder {
 public:
  Builder(const Model& model, vx::Graph& graph) : model_(model), graph_(graph) {}

  // Maps a node with `map`, which then reads and writes through the next four functions.
  void add_node(const Node& node, void (*map)(Builder&, const Node&));
  Operand input(size_t slot);
  [[nodiscard]] Constant constant_input(size_t slot, const std::string& what) const;
  [[nodiscard]] Encoding output_encoding(size_t slot) const;
  Operand output(size_t slot);

  void quantize(const Node& node);
  void dequantize(const Node& node);

  // Where one of the model's inputs or outputs is; no tensor for an input that nothing reads.
  // It holds integers where the model begins with QuantizeLinear or ends with DequantizeLinear:
  // those are left to the caller, as an application does them.
  [[nodiscard]] Operand port(int value) const;
  [[nodiscard]] const Model& model() const { return model_; }

  Operand temporary(const Ints& shape, const Encoding& encoding);
  Operand constant(const Constant& constant);
  Operand absent() { return {graph_.CreateTensorPlaceHolder()}; }
  Operand reshaped(const Operand& x, const Ints& shape);
  Operand converted(const Operand& x, const Encoding& encoding);
  void reshape(const Operand& x, const Operand& y);

  template <class Operation, class... Parameters>
  void add(const Operands& inputs, const Operands& outputs, Parameters... parameters) {
    const auto operation = graph_.CreateOperation<Operation>(parameters...);
    for (const Operand& each : inputs) operation->BindInput(each.tensor);
    for (const Operand& each : outputs) operation->BindOutput(each.tensor);
  }

 private:
  Operand create(const Ints& shape, const Encoding& encoding, vx::TensorAttribute role,
                 const void* data = nullptr);
  Operand read(int value);
  Operand write(int value);
  [[nodiscard]] bool is_output(int value) const;
  [[nodiscard]] bool leaves_device(int value) const;
  [[nodiscard]] const Node* sole_quantiser(int value) const;
  [[nodiscard]] bool folds(const Node& node) const;
  [[nodiscard]] int destination(size_t slot) const;
  [[nodiscard]] Encoding encoding_of(const Node& node, int integers) const;
  [[nodiscard]] Encoding encoding_of(int value) const;

  const Model& model_;
  vx::Graph& graph_;
  std::map<int, Operand> operands_;
  std::map<int, int> integers_;        // from the result of a DequantizeLinear to its input
  std::deque<std::string> constants_;  // TIM-VX keeps pointers into these
  const Node* node_ = nullptr;
  bool is_folded_ = false;
};

}  // namespace timvx
