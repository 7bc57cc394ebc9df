#include "fuzz/faults/common.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

using namespace tfl;

// `change` gets the slots of each direction.
FaultHypothesis on_lstm(Cause cause,
                        const std::function<bool(const Site&, const LstmSlots&)>& change) {
  return {kLstmOps, std::move(cause), [change](const Site& site) {
            bool changed = false;
            for (const LstmSlots& slots : LstmSlots::of(site.node)) changed |= change(site, slots);
            return changed;
          }};
}

bool drop_all(const Site& site, const LstmSlots::PerGate& slots) {
  bool changed = false;
  for (const size_t slot : slots) changed |= site.drop(slot);
  return changed;
}

// With a real zero.
bool clear(const Site& site, size_t slot) {
  const Tensor* value = site.input(slot);
  if (!value) return false;
  const Ints& zero = site.graph.declaration(site.node.inputs[slot]).quantization.zero_points;
  return site.replace(slot, Tensor::from_ints(value->type(), value->shape(),
                                              Ints(value->size(), zero.empty() ? 0 : zero[0])));
}

bool swap_gates(const Site& site, const LstmSlots& slots, Gate a, Gate b) {
  if (!site.node.has_input(slots.weights.at(a))) return false;
  for (const LstmSlots::PerGate& each : {slots.weights, slots.recurrent, slots.biases})
    std::swap(site.node.inputs[each.at(a)], site.node.inputs[each.at(b)]);
  return true;
}

bool drop_zero_point(const Site& site) {
  const auto declared = site.graph.declared.find(site.node.inputs.at(0));
  if (declared == site.graph.declared.end() || declared->second.quantization.scales.size() != 1)
    return false;
  return std::exchange(declared->second.quantization.zero_points[0], 0) != 0;
}

void add_lstm_faults(Hypotheses& hypotheses) {
  hypotheses.push_back(on_lstm(
      {"tflite.peepholes_ignored", "the peepholes are ignored"},
      [](const Site& site, const LstmSlots& slots) { return drop_all(site, slots.peepholes); }));
  hypotheses.push_back(on_lstm(
      {"tflite.layer_norm_ignored", "layer norm is ignored"},
      [](const Site& site, const LstmSlots& slots) { return drop_all(site, slots.norms); }));
  hypotheses.push_back(on_lstm(
      {"tflite.projection_bias_ignored", "the projection's bias is ignored"},
      [](const Site& site, const LstmSlots& slots) { return site.drop(slots.projection_bias); }));
  hypotheses.push_back(on_lstm({"tflite.projection_ignored", "the projection is ignored"},
                               [](const Site& site, const LstmSlots& slots) {
                                 std::ignore = site.drop(slots.projection_bias);
                                 return site.drop(slots.projection);
                               }));
  hypotheses.push_back(on_lstm({"tflite.gate_biases_ignored", "the biases are ignored"},
                               [](const Site& site, const LstmSlots& slots) {
                                 return std::ranges::count_if(slots.biases, [&](size_t slot) {
                                          return clear(site, slot);
                                        }) > 0;
                               }));
  for (const auto& [what, first, count] :
       {std::tuple{"the state", 0, 2}, {"the hidden state", 0, 1}, {"the cell state", 1, 1}}) {
    hypotheses.push_back(
        on_lstm({fmt::format("tflite.state_reset.{}", std::string_view("hc").substr(first, count)),
                 fmt::format("{} starts from zero in each call, and does not persist", what)},
                [first = first, count = count](const Site& site, const LstmSlots& slots) {
                  bool changed = false;
                  for (int k = first; k < first + count; ++k) changed |= clear(site, slots.h + k);
                  return changed;
                }));
  }
  for (size_t a = 0; a < kGates.size(); ++a) {
    for (size_t b = a + 1; b < kGates.size(); ++b) {
      hypotheses.push_back(
          on_lstm({fmt::format("tflite.gates_swapped.{}{}", "ifgo"[a], "ifgo"[b]),
                   fmt::format("the gates {} and {} are swapped", "ifgo"[a], "ifgo"[b])},
                  [=](const Site& site, const LstmSlots& slots) {
                    return swap_gates(site, slots, kGates.at(a), kGates.at(b));
                  }));
    }
  }
}

}  // namespace

Hypotheses tflite_lstm_faults() {
  Hypotheses hypotheses;
  add_ignored(hypotheses, kLstmOps, {"cell_clip", "proj_clip", "asymmetric_quantize_inputs"});
  add_forced(hypotheses, kLstmOps, "fused_activation_function", std::string("TANH"));
  add_forced(hypotheses, kLstmOps, "asymmetric_quantize_inputs", int64_t{1});
  for (const int64_t value : {0, 1})
    add_forced(hypotheses, {kLstmOps[0], kLstmOps[1]}, "time_major", value);
  add_lstm_faults(hypotheses);
  hypotheses.push_back(
      {kLstmOps,
       {"tflite.cell_activation_left_out",
        "fused_activation_function skips the cell gate, and is tanh at the output"},
       [](const Site& site) {
         if (site.node.get<std::string>("fused_activation_function", "") == "TANH") return false;
         site.node.attributes.erase("fused_activation_function");
         return true;
       },
       Outcome::kMismatch,
       Readings().with(kOutputActivationIsTanh)});
  hypotheses.push_back({kLstmOps,
                        {"tflite.input_zero_point_ignored", "the input's zero point is ignored"},
                        drop_zero_point});
  return hypotheses;
}

}  // namespace opdiff
