#include "reference_ops/ops/recurrent/tflite/states.h"

#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff::tfl {

std::vector<size_t> state_slots(const Node& node) {
  constexpr size_t kStateOfSvdf = 4;
  if (node.op_type == "tfl.SVDF") return {kStateOfSvdf};
  std::vector<size_t> states;
  for (const LstmSlots& slots : LstmSlots::of(node))
    states.insert(states.end(), {slots.h, slots.c});
  return states;
}

}  // namespace opdiff::tfl
