#include "harness/model/as_line.h"

#include "fuzz/case/line.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

class StageWriter {
 public:
  StageWriter(const Node& node, const NamedTensors& values, bool is_first)
      : node_(node), values_(values), is_first_(is_first) {}

  Stage write() && {
    static const std::map<std::string_view, std::pair<std::string_view, Strings>> kinds{
        {"Slice", {"slice", {"starts", "ends", "axes", "steps"}}},
        {"Transpose", {"transpose", {}}},
        {"Resize", {"resize", {"roi", "scales", "sizes"}}},
        {"Upsample", {"upsample", {"scales"}}},
        {"tfl.SLICE", {"tfl.slice", {"begin", "size"}}},
        {"tfl.STRIDED_SLICE", {"tfl.strided_slice", {"begin", "end", "strides"}}},
        {"tfl.TRANSPOSE", {"tfl.transpose", {"perm"}}},
        {"tfl.RESIZE_BILINEAR", {"tfl.resize_bilinear", {"size"}}},
        {"tfl.RESIZE_NEAREST_NEIGHBOR", {"tfl.resize_nearest", {"size"}}}};
    if (cell_of(node_.op_type)) {
      add_recurrent();
    } else if (node_.op_type == "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM") {
      add_tflite_lstm();
    } else {
      OPDIFF_REQUIRE(kinds.contains(node_.op_type), "no stage stands for it");
      const auto& [name, lists] = kinds.at(node_.op_type);
      stage_.op = name;
      if (is_first_) stage_.set("shape", operand(0).shape());
      const bool is_old_resize = node_.op_type == "Resize" && node_.inputs.size() == 2;
      for (size_t k = 0; k < lists.size(); ++k)
        add_list(is_old_resize ? "scales" : lists[k], k + 1);
    }
    for (const auto& [name, value] : node_.attributes) {
      const Key* key = find_key(stage_.keys(), name);
      if (key && (key->kind != ValueKind::kFlag || attribute_text(value) != "0"))
        stage_.set(key->name, attribute_text(value));
    }
    return std::move(stage_);
  }

 private:
  [[nodiscard]] const Tensor& operand(size_t slot) const {
    return values_.at(node_.inputs.at(slot));
  }

  void add_list(std::string_view key, size_t slot) {
    if (!node_.has_input(slot) || operand(slot).size() == 0) return;
    if (!operand(slot).type_info().is_float()) return stage_.set(key, operand(slot).ints());
    const std::vector<double> reals = operand(slot).reals();
    stage_.set(key, Floats(reals.begin(), reals.end()));
  }

  void add_flags(std::initializer_list<std::pair<std::string_view, bool>> flags) {
    for (const auto& [key, is_set] : flags) {
      if (is_set) stage_.set(key, 1);
    }
  }

  void add_sizes(bool batch_first, int64_t hidden) {
    stage_.set("hidden", hidden);
    if (!is_first_) return;
    stage_.set("t", operand(0).shape()[batch_first ? 1 : 0]);
    stage_.set("batch", operand(0).shape()[batch_first ? 0 : 1]);
    stage_.set("input", operand(0).shape()[2]);
  }

  void add_recurrent() {
    stage_.op = lower_case(node_.op_type);
    add_sizes(node_.get<int64_t>("layout", 0) == 1, operand(kR).shape()[2]);
    add_flags({{"bias", node_.has_input(kB)},
               {"h0", node_.has_input(kInitialH)},
               {"c0", node_.has_input(kInitialC)},
               {"peepholes", node_.has_input(kP)}});
    add_list("lens", kSequenceLens);
    Strings outputs;
    for (size_t slot = 0; slot < 3; ++slot) {
      if (node_.has_output(slot)) outputs.emplace_back(1, "yhc"[slot]);
    }
    stage_.set("outputs", outputs);
  }

  void add_tflite_lstm() {
    using namespace tfl;
    const LstmSlots slots = LstmSlots::of(node_).at(0);
    const Tensor& weights = operand(slots.weights[kO]);
    stage_.op = "tfl.lstm";
    add_sizes(node_.get<int64_t>("time_major", 0) == 0, weights.shape()[0]);
    add_flags(
        {{"bias", true},
         {"cifg", !node_.has_input(slots.weights[kI])},
         {"peepholes", node_.has_input(slots.peepholes[kO])},
         {"layer_norm", node_.has_input(slots.norms[kF])},
         {"projection", node_.has_input(slots.projection)},
         {"projection_bias", node_.has_input(slots.projection_bias)},
         {"hybrid", weights.type() != operand(0).type() && operand(0).type_info().is_float()}});
    if (node_.has_input(slots.projection))
      stage_.set("width", operand(slots.projection).shape()[0]);
  }

  const Node& node_;
  const NamedTensors& values_;
  bool is_first_;
  Stage stage_;
};

}  // namespace

std::optional<Spec> as_line(const Case& piece) {
  const Graph& graph = piece.graph;
  try {
    check_graph(graph);
    const NamedTensors values = evaluate_all(graph, piece.calls.at(0));
    Spec spec;
    for (size_t k = 0; k < graph.nodes.size(); ++k) {
      const Node& node = graph.nodes[k];
      if (k > 0 && !contains(graph.nodes[k - 1].outputs, node.inputs.at(0))) return std::nullopt;
      spec.stages.push_back(StageWriter(node, values, k == 0).write());
    }
    const ElementType type = values.at(graph.nodes.at(0).inputs.at(0)).type();
    if (type != ElementType::kFloat32) spec.common.set("type", name_of(type));
    if (graph.format == Format::kOnnx) spec.common.set("opset", graph.opset);
    if (piece.calls.size() > 1) spec.common.set("calls", piece.calls.size());
    return parse_line(to_line(spec));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace opdiff
