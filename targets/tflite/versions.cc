#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/tflite/lstm_layer.h"
#include "targets/tflite/builtins.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

// The first version whose condition holds, or else 1.
int first_of(std::initializer_list<std::pair<int, bool>> rules) {
  const auto* found = std::ranges::find(rules, true, &std::pair<int, bool>::second);
  return found == rules.end() ? 1 : found->first;
}

struct Signature {
  const Node& node;
  const Graph& graph;

  [[nodiscard]] const Declaration& input(size_t slot) const {
    return graph.declaration(node.inputs.at(slot));
  }
  [[nodiscard]] bool takes(ElementType type, size_t slot = 0) const {
    return input(slot).type == type;
  }
  [[nodiscard]] size_t rank() const { return input(0).shape.size(); }
  [[nodiscard]] bool sets(std::string_view attribute) const {
    return node.get<int64_t>(attribute, 0) != 0;
  }
  [[nodiscard]] int by_width(int of_int8, int of_int16, size_t slot = 0) const {
    return first_of({{of_int8, takes(kInt8, slot)}, {of_int16, takes(kInt16, slot)}});
  }
};

int lstm_version(std::string_view name, const Signature& s) {
  if (is_basic_lstm(s.node)) return 2;
  const bool hybrid = s.takes(kFloat32) && s.takes(kInt8, 2);
  const bool asymmetric = hybrid && s.sets("asymmetric_quantize_inputs");
  if (name == "LSTM") return first_of({{5, s.takes(kInt16)}, {4, asymmetric}, {3, hybrid}});
  return first_of({{5, s.takes(kInt16)},
                   {4, s.sets("diagonal_recurrent_tensors")},
                   {3, asymmetric},
                   {2, hybrid}});
}

bool multiplies_up(const Signature& s) {
  const Floats& out = s.graph.declaration(s.node.outputs.at(0)).quantization.scales;
  return !out.empty() &&
         s.input(0).quantization.scales.at(0) * s.input(1).quantization.scales.at(0) / out[0] >= 1;
}

int glue_version(std::string_view name, const Signature& s) {
  if (name == "FULLY_CONNECTED") {
    return first_of(
        {{6, s.node.inputs.size() == 2}, {5, s.sets("keep_num_dims")}, {4, s.takes(kInt8)}});
  }
  if (name == "MUL") return first_of({{3, multiplies_up(s)}, {2, s.takes(kInt8)}});
  if (is_one_of(name, {"ADD", "SUB", "GATHER", "LESS"})) return first_of({{2, s.takes(kInt8)}});
  if (is_one_of(name, {"LOGISTIC", "TANH", "CONCATENATION", "PACK", "DEQUANTIZE", "SPLIT_V"}))
    return s.by_width(2, 3);
  if (name == "SPLIT") return s.by_width(2, 4, 1);
  if (name == "UNPACK") return s.takes(kUint8) ? 2 : s.by_width(2, 4);
  if (name == "QUANTIZE")
    return first_of({{2, s.graph.declaration(s.node.outputs.at(0)).type == kInt16}});
  return name == "REVERSE_V2" ? s.by_width(3, 1) : 1;
}

}  // namespace

int operator_version(const Node& node, const Graph& graph) {
  const std::string name = node.op_type.substr(kTflitePrefix.size());
  const Signature s{node, graph};
  if (name.ends_with("LSTM")) return lstm_version(name, s);
  if (name == "SLICE") {
    return first_of({{8, s.takes(kFloat16)},
                     {6, s.takes(kUint32)},
                     {5, s.rank() > 4},
                     {4, s.takes(kInt16)},
                     {2, s.takes(kInt8)}});
  }
  if (name == "STRIDED_SLICE") {
    return first_of({{8, s.sets("offset")},
                     {7, s.takes(kUint32)},
                     {6, s.sets("ellipsis_mask") || s.sets("new_axis_mask")},
                     {4, s.rank() > 4},
                     {3, s.takes(kBool)},
                     {2, s.takes(kInt8)}});
  }
  if (name == "TRANSPOSE") {
    return first_of({{9, s.takes(kFloat16)},
                     {8, s.rank() > 6 || s.takes(kBfloat16)},
                     {6, s.rank() == 6},
                     {5, s.takes(kInt16)},
                     {4, s.rank() == 5},
                     {3, s.takes(kBool)},
                     {2, s.takes(kInt8)}});
  }
  if (!name.starts_with("RESIZE")) return glue_version(name, s);
  const bool flagged =
      s.sets("half_pixel_centers") || (name != "RESIZE_BILINEAR" && s.sets("align_corners"));
  return first_of({{4, s.takes(kInt16)}, {3, flagged}, {2, s.takes(kInt8)}});
}

}  // namespace opdiff::tfl
