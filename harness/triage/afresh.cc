#include "harness/triage/afresh.h"

#include <algorithm>
#include <cmath>

#include "fuzz/build/values.h"
#include "fuzz/model_inputs.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/wiring.h"

namespace opdiff {
namespace {

constexpr int64_t kLongestList = 32;
constexpr float kActivationScale = 0x1p-5F;
constexpr float kWeightScale = 0x1p-9F;

bool is_list(const Tensor& value) {
  return (value.type() == ElementType::kInt32 || value.type() == ElementType::kInt64) &&
         value.rank() <= 2 && value.size() <= kLongestList;
}

// What a value is for, by the nodes that read it.
enum class Role { kData, kList, kScale, kZeroPoint };

Role role_of(const Graph& graph, const std::string& name, const Tensor& value) {
  Role role = is_list(value) && !(graph.declared.contains(name) &&
                                  !graph.declaration(name).quantization.scales.empty())
                  ? Role::kList
                  : Role::kData;
  for (const Node& node : graph.nodes) {
    const auto slot = std::ranges::find(node.inputs, name) - node.inputs.begin();
    if (slot == std::ssize(node.inputs)) continue;
    const bool quantizes = node.op_type.ends_with("uantizeLinear");
    if (quantizes) return slot == 0 ? Role::kData : slot == 1 ? Role::kScale : Role::kZeroPoint;
    if (node.op_type.starts_with("QLinear"))
      return value.type_info().is_float() ? Role::kScale : Role::kData;
    // Such as the bias of an integer product.
    if (value.size() > 1 && is_one_of(node.op_type, {"Add", "Sub", "MatMul", "tfl.ADD", "tfl.SUB"}))
      return Role::kData;
    if (slot > 0 && is_one_of(node.op_type, {"Resize", "Upsample"})) role = Role::kList;
  }
  return role;
}

class Rebuilder {
 public:
  explicit Rebuilder(bool keeps_values) : keeps_values_(keeps_values) {}

  const std::string& name(const std::string& old) {
    return names_.try_emplace(old, old.empty() ? "" : fmt::format("v{}", names_.size()))
        .first->second;
  }

  Tensor value(const Graph& graph, const std::string& old, const Tensor& real, bool is_input) {
    const Role role = role_of(graph, old, real);
    if (keeps_values_ || (role == Role::kList && (!is_input || is_setting(graph, old))))
      return real;
    if (role == Role::kZeroPoint) return {real.type(), real.shape()};
    if (role == Role::kScale)
      return Tensor::from_reals(real.type(), real.shape(),
                                std::vector<double>(real.size(), kActivationScale));
    if (is_input || !real.type_info().is_float())
      return stand_in_values(name(old), real.type(), real.shape());
    // A short list may be a variance or a divisor. Weights shrink with their depth, so that gates
    // move.
    const double depth =
        real.rank() < 2 ? 1 : static_cast<double>(std::max<int64_t>(1, real.shape().back()));
    return make_values({0, name(old), 0, real.rank() < 2 ? "positive" : "uniform",
                        std::ldexp(1.0, -std::ilogb(depth) / 2)},
                       real.type(), real.shape());
  }

  Graph graph(const Graph& old) {
    Graph fresh{old.opset, ports(old.inputs), {}, {}, {}, old.format};
    for (const auto& [old_name, real] : old.constants) {
      if (Wiring(old).readers(old_name).empty() && old.format == Format::kOnnx) continue;
      fresh.constants.emplace(name(old_name), value(old, old_name, real, false));
    }
    for (const Node& source : old.nodes) fresh.nodes.push_back(node(old, source));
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
  // Such as a Slice's starts, where they come at run time.
  static bool is_setting(const Graph& graph, const std::string& input) {
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
      return contains(node.inputs, input) && node.inputs[0] != input &&
             is_one_of(node.op_type,
                       {"Slice", "Resize", "Upsample", "Reshape", "Expand", "Tile", "tfl.SLICE",
                        "tfl.STRIDED_SLICE", "tfl.RESHAPE", "tfl.TRANSPOSE", "tfl.RESIZE_BILINEAR",
                        "tfl.RESIZE_NEAREST_NEIGHBOR"});
    });
  }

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

  Node node(const Graph& owner, const Node& old) {
    Node fresh{old.op_type, renamed(old.inputs), renamed(old.outputs)};
    fresh.version = old.version;
    for (const auto& [key, attribute] : old.attributes) {
      if (const auto* subgraph = std::get_if<Subgraph>(&attribute)) {
        fresh.attributes.emplace(key, std::make_shared<const Graph>(graph(**subgraph)));
      } else if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
        fresh.attributes.emplace(key, value(owner, old.outputs.at(0), *tensor, false));
      } else if (owner.format == Format::kTflite && is_one_of(key, {"intermediates", "scratch"})) {
        fresh.attributes.emplace(key, renamed(std::get<Strings>(attribute)));
      } else if (old.op_type == "tfl.VAR_HANDLE") {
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
    const bool is_own =
        format_of(owner.op_type) == Format::kTflite ||
        (owner.op_type.find('.') == std::string::npos &&
         !is_one_of(owner.op_type, {"Constant", "StringNormalizer", "TfIdfVectorizer"}));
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
                   bool is_constant) {
  if (is_constant && is_list(value)) {
    Ints entries = value.ints();
    std::ranges::replace(entries, from, to);
    value = Tensor::from_ints(value.type(), value.shape(), entries);
    return;
  }
  Shape shape = value.shape();
  std::ranges::replace(shape, from, to);
  if (shape != value.shape()) value = stand_in_values(name, value.type(), shape);
}

}  // namespace

Case build_afresh(const Case& piece, bool keeps_values) {
  Rebuilder rebuilder(keeps_values);
  Case fresh{rebuilder.graph(piece.graph), {}};
  for (const NamedTensors& call : piece.calls) {
    NamedTensors& inputs = fresh.calls.emplace_back();
    for (const auto& [name, real] : call)
      inputs.emplace(rebuilder.name(name), rebuilder.value(piece.graph, name, real, true));
  }
  return fresh;
}

Case with_length(Case test, int64_t from, int64_t to) {
  Graph& graph = test.graph;
  for (auto& [name, value] : graph.constants)
    change_length(value, name, from, to, role_of(graph, name, value) == Role::kList);
  for (NamedTensors& call : test.calls) {
    for (auto& [name, value] : call) change_length(value, name, from, to, false);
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
