#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// The stage's keys that are ONNX attributes.
Attributes attributes_of(const Stage& stage);

// Grows the graph and the inputs of one call, and evaluates each node as it comes.
// Values go by name: each function makes a free one from the name that it is given, and returns it.
class Builder {
 public:
  // `before` built the call before this one.
  Builder(const Spec& spec, int64_t call, const Builder* before);

  [[nodiscard]] const Spec& spec() const { return *spec_; }
  [[nodiscard]] int opset() const { return graph_.opset; }
  [[nodiscard]] const Tensor& value(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] Shape shape(const std::string& name) const { return value(name).shape(); }
  [[nodiscard]] std::string style() const { return spec_->common.text("values", "uniform"); }
  void require_opset(int since, std::string_view what) const;
  // Backends owe nothing for arithmetic on infinities and NaNs.
  void require_ordinary_values() const;
  // A backend may take those for zero, even where it only compares or converts them.
  void require_no_subnormals() const;

  // Uniform in ±scale, and new in each call unless the model holds it.
  [[nodiscard]] Tensor weights(std::string_view key, const Shape& shape, double scale) const;
  // The same in any type and style of values.
  [[nodiscard]] Tensor weights(std::string_view key, ElementType type, const Shape& shape,
                               std::string_view style, double scale = 1) const;
  [[nodiscard]] Tensor states(std::string_view key, const Shape& shape, double scale) const;
  // The number of the call, for states that are fed anew.
  [[nodiscard]] int64_t state_call() const { return params_ == "frozen" ? 0 : call_; }

  // An input in the case's style of values. `symbols` name its axes, if the case is dynamic.
  std::string data(std::string_view name, const Shape& shape, const Strings& symbols = {});
  std::string data(std::string_view name, ElementType type, const Shape& shape,
                   const Strings& symbols = {});
  std::string input(std::string_view name, Tensor value, const Strings& symbols = {});
  // An input, unless params=frozen.
  std::string state(std::string_view name, Tensor value, const Strings& symbols = {});
  // An initializer, an input or a Constant node, as params= says.
  std::string parameter(std::string_view name, Tensor value);
  std::string constant(std::string_view name, Tensor value);

  // `node.outputs` are wishes, like the other names.
  Strings add(Node node);
  std::string add(std::string_view op_type, Strings inputs, Attributes attributes = {});
  // For an operator whose `axes` is an attribute before opset `input_since`.
  std::string add_with_axes(std::string_view op_type, const std::string& x, const Ints& axes,
                            int input_since, Attributes attributes = {});
  void output(const std::string& name);

  // With carry=1, a final state that is left under `key` is found under it by the next call.
  void leave(const std::string& key, const std::string& name) { left_[key] = value(name); }
  [[nodiscard]] const Tensor* carried(const std::string& key) const;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const NamedTensors& inputs() const { return inputs_; }
  [[nodiscard]] Tensors outputs() const;

 protected:
  [[nodiscard]] std::string free_name(std::string_view wish) const;

  const Spec* spec_;
  int64_t call_;
  std::string params_;
  uint64_t seed_;
  Graph graph_;
  NamedTensors inputs_;
  NamedTensors values_;
  NamedTensors left_;
  NamedTensors carried_;
};

// Builds a stage that is one node of its kind's operator, with `x` as its only input.
std::string add_single_node(Builder& builder, const Stage& stage, const std::string& x);

// A power of two near 1 / sqrt(terms), which keeps a sum of that many products near 1.
double fan_in_scale(int64_t terms);

}  // namespace opdiff
