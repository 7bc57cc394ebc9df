#include "fuzz/case/as_line.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

void read_layer_sizes(const NodeWithValues& source, bool batch_first, int64_t hidden,
                      Stage& stage) {
  stage.set("hidden", hidden);
  if (!source.is_first) return;
  const Shape& shape = source.input(0).shape();
  stage.set("t", shape[batch_first ? 1 : 0]);
  stage.set("batch", shape[batch_first ? 0 : 1]);
  stage.set("input", shape[2]);
}

}  // namespace

void read_recurrent_node(const NodeWithValues& source, Stage& stage) {
  const Node& node = source.node;
  read_layer_sizes(source, node.get<int64_t>("layout", 0) == 1, source.input(kR).shape()[2], stage);
  stage.set_flag("bias", node.has_input(kB));
  stage.set_flag("h0", node.has_input(kInitialH));
  stage.set_flag("c0", node.has_input(kInitialC));
  stage.set_flag("peepholes", node.has_input(kP));
  source.copy_lists(kSequenceLens, {"lens"}, stage);
  Strings outputs;
  for (size_t slot = 0; slot < 3; ++slot) {
    if (node.has_output(slot)) outputs.emplace_back(1, "yhc"[slot]);
  }
  stage.set("outputs", outputs);
}

void read_tflite_lstm_node(const NodeWithValues& source, Stage& stage) {
  using namespace tfl;
  const Node& node = source.node;
  const LstmSlots slots = LstmSlots::of(node).at(0);
  const Tensor& weights = source.input(slots.weights[kO]);
  read_layer_sizes(source, node.get<int64_t>("time_major", 0) == 0, weights.shape()[0], stage);
  stage.set("bias", 1);
  stage.set_flag("cifg", !node.has_input(slots.weights[kI]));
  stage.set_flag("peepholes", node.has_input(slots.peepholes[kO]));
  stage.set_flag("layer_norm", node.has_input(slots.norms[kF]));
  stage.set_flag("projection", node.has_input(slots.projection));
  stage.set_flag("projection_bias", node.has_input(slots.projection_bias));
  stage.set_flag(
      "hybrid", weights.type() != source.input(0).type() && source.input(0).type_info().is_float());
  if (node.has_input(slots.projection))
    stage.set("width", source.input(slots.projection).shape()[0]);
}

}  // namespace opdiff
