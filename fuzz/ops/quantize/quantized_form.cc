#include "fuzz/ops/quantize/quantized_form.h"

#include <cmath>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Whether the result has the range of the first input.
bool keeps_range(const Node& node) { return operator_named(node.op_type).keeps_quantization; }

bool is_bias_slot(const Node& node, size_t slot) {
  return role_of(node, slot) == OperandRole::kBias;
}

bool is_data_slot(const Node& node, size_t slot) {
  if (node_kind(node) == OperatorKind::kConstant) return false;
  return slot == 0 || !keeps_range(node);
}

class Quantizer {
 public:
  Quantizer(const Case& test, ElementType type, bool int32_bias)
      : type_(info(type)), int32_bias_(int32_bias), result_{test.graph, test.calls, "", test.line} {
    for (const NamedTensors& inputs : test.calls)
      values_.push_back(evaluate_all(test.graph, inputs));
    graph().nodes.clear();
    for (const Node& node : test.graph.nodes) add(node);
    const Wiring wiring(graph());
    std::erase_if(graph().constants, [&](const auto& constant) {
      return wiring.readers(constant.first).empty() && !has_port(graph().inputs, constant.first);
    });
  }

  Case finish() && { return std::move(result_); }

 private:
  struct Encoding {
    float scale;
    double zero_point;
    ElementType type;
  };

  Graph& graph() { return result_.graph; }

  [[nodiscard]] bool is_float(const std::string& name) const {
    return !name.empty() && values_[0].at(name).type() == ElementType::kFloat32;
  }

  [[nodiscard]] bool is_weight(const std::string& name) const {
    return result_.graph.constants.contains(name) && !result_.calls[0].contains(name);
  }

  void add(Node node) {
    const Node original = node;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      std::string& name = node.inputs[slot];
      if (!is_float(name) || !is_data_slot(node, slot)) continue;
      if (!is_bias_slot(node, slot)) {
        name = operand(name);
      } else if (int32_bias_ && is_weight(name)) {
        name = bias(name, original);
      }
    }
    Strings results = is_constant_node(node) ? Strings{} : node.outputs;
    std::erase_if(results, [&](const std::string& name) { return !is_float(name); });
    for (std::string& name : node.outputs) name += contains(results, name) ? "_real" : "";
    graph().nodes.push_back(std::move(node));
    for (const std::string& name : results) {
      // Y_h is one of the steps in Y.
      const bool follows_y = cell_of(original.op_type) && original.has_output(0) &&
                             original.has_output(1) && name == original.outputs[1];
      encodings_[name] = keeps_range(original) ? encodings_.at(original.inputs[0])
                         : follows_y           ? encodings_.at(original.outputs[0])
                                               : calibrated(name, false);
      add_pair(name, name + "_real", name);
      dequantized_[name] = name;
    }
  }

  std::string operand(const std::string& name) {
    const auto [entry, is_new] = dequantized_.try_emplace(name, name + "_dq");
    if (!is_new) return entry->second;
    const Encoding encoding = encodings_[name] = calibrated(name, is_weight(name));
    if (is_weight(name)) graph().constants[name + "_q"] = steps_of(values_[0].at(name), encoding);
    for (NamedTensors& inputs : result_.calls) {
      if (!inputs.contains(name)) continue;
      std::vector<double> reals = steps_of(inputs.at(name), encoding).reals();
      for (double& real : reals) real = (real - encoding.zero_point) * encoding.scale;
      inputs.at(name) = Tensor::from_reals(ElementType::kFloat32, inputs.at(name).shape(), reals);
    }
    add_pair(name, is_weight(name) ? "" : name, entry->second);
    return entry->second;
  }

  // It is added to products of inputs and weights, and has their scale if it fits.
  std::string bias(const std::string& name, const Node& user) {
    const Tensor& tensor = values_[0].at(name);
    float scale = encodings_.at(user.inputs[0]).scale * encodings_.at(user.inputs[1]).scale;
    for (const double value : tensor.reals())
      scale = std::max(scale, static_cast<float>(std::abs(value) * 0x1p-30));
    encodings_[name] = {scale, 0, ElementType::kInt32};
    graph().constants[name + "_q"] = steps_of(tensor, encodings_[name]);
    add_pair(name, "", name + "_dq");
    return name + "_dq";
  }

  // Without `from`, the integers are a constant.
  void add_pair(const std::string& name, const std::string& from, const std::string& to) {
    const Encoding& encoding = encodings_.at(name);
    const std::string scale = name + "_scale";
    const std::string zero = name + "_zero";
    graph().constants[scale] = Tensor::from_reals(ElementType::kFloat32, {}, {encoding.scale});
    graph().constants[zero] = Tensor::from_reals(encoding.type, {}, {encoding.zero_point});
    if (!from.empty())
      graph().nodes.push_back(
          {"QuantizeLinear", {from, scale, zero}, {name + "_q"}, {}, "q_" + name});
    graph().nodes.push_back(
        {"DequantizeLinear", {name + "_q", scale, zero}, {to}, {}, "dq_" + name});
  }

  static Tensor steps_of(const Tensor& tensor, const Encoding& encoding) {
    std::vector<double> steps = tensor.reals();
    for (double& step : steps) step = std::nearbyint(step / encoding.scale) + encoding.zero_point;
    return Tensor::from_reals(encoding.type, tensor.shape(), steps);
  }

  [[nodiscard]] Encoding calibrated(const std::string& name, bool is_weight) const {
    double low = 0;
    double high = 0;
    for (const NamedTensors& values : values_) {
      for (const double value : values.at(name).reals()) {
        // An NPU's 16-bit floats end there.
        OPDIFF_REQUIRE(std::abs(value) < 65504, "{} holds {}, which cannot be quantised", name,
                       value);
        low = std::min(low, value);
        high = std::max(high, value);
      }
    }
    high = std::max(high, low + 0x1p-6);
    const auto lowest = static_cast<double>(type_.lowest());
    const auto highest = static_cast<double>(type_.highest());
    if (type_.kind == TypeKind::kSigned && (is_weight || type_.bits == 16))
      return {static_cast<float>(std::max(-low, high) / highest), 0, type_.type};
    const auto scale = static_cast<float>((high - low) / (highest - lowest));
    return {scale, type_.round(lowest - low / scale), type_.type};
  }

  const TypeInfo& type_;
  bool int32_bias_;
  Case result_;
  std::vector<NamedTensors> values_;  // of each call, before quantisation
  std::map<std::string, Encoding> encodings_;
  std::map<std::string, std::string> dequantized_;
};

}  // namespace

Case quantized_form(const Case& test, ElementType type, bool int32_bias) {
  OPDIFF_REQUIRE(test.graph.format == Format::kOnnx && !has_quantize_nodes(test.graph),
                 "only an ONNX case that is not quantised yet has a Quantize/Dequantize form");
  const int since = info(type).bits == 16 ? 21 : 10;
  OPDIFF_REQUIRE(test.graph.opset >= since, "quantising to {} needs opset {}, but the case has {}",
                 name_of(type), since, test.graph.opset);
  return Quantizer(test, type, int32_bias).finish();
}

bool has_quantize_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return is_one_of(node.op_type, {"QuantizeLinear", "DequantizeLinear"});
  });
}

}  // namespace opdiff
