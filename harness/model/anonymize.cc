#include "harness/model/anonymize.h"

#include <algorithm>
#include <cmath>

#include "fuzz/case/values.h"
#include "fuzz/inputs/made_up_values.h"
#include "harness/model/neighbourhood.h"
#include "harness/model/public_values.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr int64_t kLongestList = 32;
constexpr float kActivationScale = 0x1p-5F;
constexpr float kWeightScale = 0x1p-9F;

bool is_list(const Tensor& value) {
  return (value.type() == ElementType::kInt32 || value.type() == ElementType::kInt64) &&
         value.rank() <= 2 && value.size() <= kLongestList;
}

// Shapes, axes and single indices describe the model's structure. They are kept, since a made-up
// one would not be valid.
bool is_structural(const Tensor& value, const ValueUse& use, bool is_input) {
  constexpr int64_t kMostIndicesKept = 4;
  if (use.index_limit && !is_input && is_list(value) && value.size() <= kMostIndicesKept)
    return true;
  return use.is_setting &&
         (value.type_info().is_float() ? use.is_direct_setting
                                       : is_list(value) || value.type() == ElementType::kBool);
}

class Rebuilder {
 public:
  explicit Rebuilder(bool keeps_values) : keeps_values_(keeps_values) {}

  const std::string& name(const std::string& old) {
    return names_.try_emplace(old, old.empty() ? "" : fmt::format("v{}", names_.size()))
        .first->second;
  }

  Tensor value(const Graph& graph, const ValueUses& uses, const std::string& old,
               const Tensor& real, bool is_input) {
    const ValueUse use = uses.of(old);
    const bool is_quantized =
        graph.declared.contains(old) && !graph.declaration(old).quantization.scales.empty();
    if (keeps_values_ || (!is_quantized && is_structural(real, use, is_input))) return real;
    if (use.is_zero_point) return {real.type(), real.shape()};
    if (use.is_scale)
      return Tensor::from_reals(real.type(), real.shape(),
                                std::vector<double>(real.size(), kActivationScale));
    if (!is_input && !is_quantized && !use.is_unknown && is_public_constant(real)) return real;
    if (is_input || !real.type_info().is_float())
      return values_for_use(name(old), real.type(), real.shape(), use);
    // A tensor of rank 0 or 1 may be a variance or a divisor, so it is positive. Weights get
    // smaller with the length of their sums, so that activations do not saturate.
    const double depth =
        real.rank() < 2 ? 1 : static_cast<double>(std::max<int64_t>(1, real.shape().back()));
    return make_values({0, name(old), 0, real.rank() < 2 ? "positive" : "uniform",
                        std::ldexp(1.0, -std::ilogb(depth) / 2)},
                       real.type(), real.shape());
  }

  Graph graph(const Graph& old) {
    Graph fresh{old.opset, ports(old.inputs), {}, {}, {}, old.format};
    const ValueUses uses(old);
    const Wiring wiring(old);
    for (const auto& [old_name, real] : old.constants) {
      if (wiring.readers(old_name).empty() && !has_port(old.outputs, old_name) &&
          old.format == Format::kOnnx)
        continue;
      fresh.constants.emplace(name(old_name), value(old, uses, old_name, real, false));
    }
    for (const Node& source : old.nodes) fresh.nodes.push_back(node(old, uses, source));
    fresh.outputs = ports(old.outputs);
    for (const Variable& variable : old.variables)
      fresh.variables.push_back({name(variable.name), name(variable.updated)});
    for (const auto& [old_name, declared] : old.declared) {
      fresh.declared.emplace(name(old_name),
                             Declaration{declared.type, declared.shape,
                                         quantization(declared, old.constants.contains(old_name)),
                                         declared.signature, -1, declared.is_resource});
    }
    return fresh;
  }

 private:
  std::vector<Port> ports(const std::vector<Port>& old) {
    std::vector<Port> fresh;
    for (const Port& port : old) {
      Port& copy =
          fresh.emplace_back(Port{name(port.name), port.type, port.dimensions, port.has_type});
      for (size_t axis = 0; copy.dimensions && axis < copy.dimensions->size(); ++axis) {
        std::string& symbol = (*copy.dimensions)[axis].symbol;
        if (!symbol.empty()) symbol = "d" + name("symbol " + symbol);
      }
    }
    return fresh;
  }

  Strings renamed(const Strings& old) {
    Strings fresh;
    for (const std::string& each : old) fresh.push_back(name(each));
    return fresh;
  }

  Node node(const Graph& owner, const ValueUses& uses, Node old) {
    if (is_constant_node(old) && !old.attributes.contains("value") &&
        is_in_reference(old, owner.opset) && !old.attributes.contains("value_string") &&
        !old.attributes.contains("value_strings"))
      old.attributes = {{"value", results_of(old, owner, {}).at(0)}};
    Node fresh{old.op_type, renamed(old.inputs), renamed(old.outputs)};
    fresh.version = old.version;
    fresh.options_type = old.options_type;
    for (const auto& [key, attribute] : old.attributes) {
      if (const auto* subgraph = std::get_if<Subgraph>(&attribute)) {
        fresh.attributes.emplace(key, std::make_shared<const Graph>(graph(**subgraph)));
      } else if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
        fresh.attributes.emplace(key, value(owner, uses, old.outputs.at(0), *tensor, false));
      } else if (owner.format == Format::kTflite && is_one_of(key, {"intermediates", "scratch"})) {
        fresh.attributes.emplace(key, renamed(std::get<Strings>(attribute)));
      } else if (has_property(old, OpProperty::kNamesVariable)) {
        fresh.attributes.emplace(key, name(attribute_text(attribute)));
      } else if (is_plain_setting(old, attribute)) {
        fresh.attributes.emplace(key, attribute);
      }
    }
    return fresh;
  }

  // Outside ONNX's own operators, an attribute may be a vocabulary, a tree or a compiled blob.
  [[nodiscard]] bool is_plain_setting(const Node& owner, const Attribute& attribute) const {
    if (std::holds_alternative<OtherAttribute>(attribute)) return false;
    const bool is_own = format_of(owner.op_type) == Format::kTflite ||
                        (owner.op_type.find('.') == std::string::npos &&
                         !has_property(owner, OpProperty::kHoldsData));
    return keeps_values_ || is_own || std::holds_alternative<int64_t>(attribute);
  }

  // The format itself demands some scales, such as a LOGISTIC's. Those are powers of two.
  [[nodiscard]] Quantization quantization(const Declaration& declared, bool is_constant) const {
    Quantization result = declared.quantization;
    if (keeps_values_) return result;
    const bool is_bias = info(declared.type).bits >= 32;
    for (size_t k = 0; k < result.scales.size(); ++k) {
      if (!is_constant && result.scales[k] == std::ldexp(1.0F, std::ilogb(result.scales[k])))
        continue;
      result.scales[k] = !is_constant ? kActivationScale
                         : is_bias    ? kActivationScale * kWeightScale
                                      : kWeightScale;
      result.zero_points[k] = declared.type == ElementType::kUint8 ? 128 : 0;
    }
    return result;
  }

  bool keeps_values_;
  std::map<std::string, std::string> names_;
};

void change_length(Tensor& value, const std::string& name, int64_t from, int64_t to,
                   const ValueUse& use, bool is_constant) {
  if (is_constant && use.is_setting && is_list(value)) {
    Ints entries = value.ints();
    std::ranges::replace(entries, from, to);
    value = Tensor::from_ints(value.type(), value.shape(), entries);
    return;
  }
  Shape shape = value.shape();
  std::ranges::replace(shape, from, to);
  if (shape == value.shape()) return;
  // A made-up constant is cut, so that a variance stays positive and weights stay small.
  value = is_constant && value.type_info().is_float()
              ? gather_strided(value, shape, 0, row_major_strides(value.shape()))
              : values_for_use(name, value.type(), shape, use);
}

}  // namespace

Case anonymize(const Case& piece, bool keeps_values) {
  Rebuilder rebuilder(keeps_values);
  Case fresh{rebuilder.graph(piece.graph), {}};
  const ValueUses uses(piece.graph);
  for (const NamedTensors& call : piece.calls) {
    NamedTensors& inputs = fresh.calls.emplace_back();
    for (const auto& [name, real] : call)
      inputs.emplace(rebuilder.name(name), rebuilder.value(piece.graph, uses, name, real, true));
  }
  return fresh;
}

Case with_length(Case test, int64_t from, int64_t to) {
  Graph& graph = test.graph;
  const ValueUses uses(graph);
  for (auto& [name, value] : graph.constants)
    change_length(value, name, from, to, uses.of(name), true);
  for (NamedTensors& call : test.calls) {
    for (auto& [name, value] : call) change_length(value, name, from, to, uses.of(name), false);
  }
  for (auto& [name, declared] : graph.declared) {
    if (graph.constants.contains(name)) declared.shape = graph.constants.at(name).shape();
    if (!graph.constants.contains(name)) std::ranges::replace(declared.shape, from, to);
    std::ranges::replace(declared.signature, from, to);
    Quantization& quantization = declared.quantization;
    if (std::ssize(quantization.scales) != from) continue;
    quantization.scales.resize(to);
    quantization.zero_points.resize(to);
  }
  for (Port& port : graph.inputs) {
    for (size_t axis = 0; port.dimensions && axis < port.dimensions->size(); ++axis) {
      std::optional<int64_t>& length = (*port.dimensions)[axis].length;
      if (length == from) length = to;
    }
  }
  for (Port& port : graph.outputs) {
    if (port.dimensions) port.dimensions = std::vector<Dimension>(port.dimensions->size());
  }
  return test;
}

}  // namespace opdiff
