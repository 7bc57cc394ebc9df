#include <algorithm>

#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

struct CellNames {
  std::string_view op_type;
  Strings gates;
};

int64_t hidden_of(const Site& site) { return site.input(kR)->shape()[2]; }
bool is_batch_first(const Site& site) { return site.node.get<int64_t>("layout", 0) == 1; }

// Edits an input seen as [directions, blocks, hidden, rest], where a block is one gate's.
bool edit_blocks(const Site& site, size_t slot, const std::function<Tensor(Tensor)>& change) {
  const Tensor* whole = site.input(slot);
  if (!whole) return false;
  const Shape shape = whole->shape();
  const int64_t hidden = hidden_of(site);
  const Tensor blocks =
      whole->reshaped({shape[0], shape[1] / hidden, hidden, shape.size() > 2 ? shape[2] : 1});
  return site.replace(slot, change(blocks).reshaped(shape));
}

// `change` gets each value with the number of its block.
bool edit_values(const Site& site, size_t slot,
                 const std::function<double(int64_t, double)>& change) {
  return edit_blocks(site, slot, [&](Tensor blocks) {
    const AroundAxis around(blocks.shape(), 1);
    for (int64_t i = 0; i < blocks.size(); ++i) {
      blocks.set_real(i, change(i / around.inner % around.length, blocks.real_at(i)));
    }
    return blocks;
  });
}

// Gate g takes the weights of gate picks[g], in both halves of B alike.
bool pick_gates(const Site& site, std::initializer_list<size_t> slots, const Ints& picks) {
  bool changed = false;
  for (const size_t slot : slots) {
    changed |= edit_blocks(site, slot, [&](const Tensor& blocks) {
      const int64_t gates = std::ssize(picks);
      Ints all;
      for (int64_t block = 0; block < blocks.shape()[1]; ++block)
        all.push_back(block / gates * gates + picks[block % gates]);
      return gather_along(blocks, 1, all);
    });
  }
  return changed;
}

bool negate_gate(const Site& site, int64_t gate, int64_t gates) {
  bool changed = false;
  for (const size_t slot : {kW, kR, kB, kP}) {
    changed |= edit_values(site, slot, [&](int64_t block, double value) {
      return block % gates == gate ? -value : value;
    });
  }
  return changed;
}

void add_orders(Hypotheses& hypotheses, const CellNames& cell, const std::string& what,
                bool peepholes) {
  Ints picks = iota(std::ssize(cell.gates));
  while (std::ranges::next_permutation(picks).found) {
    Strings assumed(picks.size());
    for (size_t gate = 0; gate < picks.size(); ++gate) assumed[picks[gate]] = cell.gates[gate];
    hypotheses.push_back(
        {{cell.op_type},
         {fmt::format("{}_order.{}", peepholes ? "peephole" : "gate", join(assumed, "")),
          fmt::format("the {} order is taken as {}, not {}", what, join(assumed, ""),
                      join(cell.gates, ""))},
         [picks, peepholes](const Site& site) {
           return peepholes ? pick_gates(site, {kP}, picks) : pick_gates(site, {kW, kR, kB}, picks);
         }});
  }
}

void add_zeroed(Hypotheses& hypotheses, std::string_view op_type, size_t slot, int64_t first,
                int64_t count, Cause cause) {
  hypotheses.push_back({{op_type}, std::move(cause), [=](const Site& site) {
                          return edit_values(site, slot, [&](int64_t block, double value) {
                            return block >= first && block < first + count ? 0 : value;
                          });
                        }});
}

void add_bias_faults(Hypotheses& hypotheses, const CellNames& cell) {
  const int64_t gates = std::ssize(cell.gates);
  add_zeroed(hypotheses, cell.op_type, kB, 0, gates,
             {"bias_ignored.Wb", "the input bias Wb, the first half of B, is ignored"});
  add_zeroed(hypotheses, cell.op_type, kB, gates, gates,
             {"bias_ignored.Rb", "the recurrent bias Rb, the second half of B, is ignored"});
  for (int64_t block = 0; gates > 1 && block < 2 * gates; ++block) {
    add_zeroed(
        hypotheses, cell.op_type, kB, block, 1,
        {fmt::format("bias_ignored.{}{}", block < gates ? "Wb" : "Rb", cell.gates[block % gates]),
         fmt::format("the bias {}{} in B is ignored", block < gates ? "Wb" : "Rb",
                     cell.gates[block % gates])});
  }
}

bool add_forget_bias(const Site& site) {
  const Tensor& r = *site.input(kR);
  if (!site.input(kB) && !site.replace(kB, Tensor(r.type(), {r.shape()[0], 2 * r.shape()[1]})))
    return false;
  return edit_values(
      site, kB, [](int64_t block, double value) { return value + (block == kForgetGate ? 1 : 0); });
}

// Adds Rbh to Wbh, which the reset gate does not multiply.
bool move_bias_outside_reset(const Site& site) {
  if (site.node.get<int64_t>("linear_before_reset", 0) == 0) return false;
  return edit_blocks(site, kB, [&](Tensor blocks) {
    const int64_t hidden = hidden_of(site);
    for (int64_t i = 0; i < blocks.size(); ++i) {
      if (i / hidden % 6 != kHiddenGate) continue;
      blocks.set_real(i, blocks.real_at(i) + blocks.real_at(i + 3 * hidden));
      blocks.set_real(i + 3 * hidden, 0);
    }
    return blocks;
  });
}

bool pick_directions(const Site& site, const std::vector<size_t>& slots, const Ints& picks) {
  if (site.input(kR)->shape()[0] != 2) return false;
  bool changed = false;
  for (const size_t slot : slots) {
    const bool is_state = slot == kInitialH || slot == kInitialC;
    if (const Tensor* value = site.input(slot)) {
      changed |=
          site.replace(slot, gather_along(*value, is_state && is_batch_first(site) ? 1 : 0, picks));
    }
  }
  return changed;
}

void add_direction_faults(Hypotheses& hypotheses) {
  const std::vector<std::pair<std::string, std::vector<size_t>>> groups{
      {"W", {kW}},
      {"R", {kR}},
      {"bias B", {kB}},
      {"peephole input P", {kP}},
      {"initial_h", {kInitialH}},
      {"initial_c", {kInitialC}},
      {"initial states", {kInitialH, kInitialC}},
      {"weights", {kW, kR, kB, kP}}};
  for (const auto& group : groups) {
    const std::vector<size_t> slots = group.second;
    Strings names;
    for (const size_t slot : slots) names.emplace_back(recurrent_input_name(slot));
    const std::string id = join(names, ".");
    hypotheses.push_back({kRecurrentOps,
                          {"reverse_uses_forward." + id,
                           "the reverse direction uses the forward direction's " + group.first},
                          [slots](const Site& site) {
                            return pick_directions(site, slots, {0, 0});
                          }});
    hypotheses.push_back({kRecurrentOps,
                          {"directions_swap." + id, "the two directions swap their " + group.first},
                          [slots](const Site& site) {
                            return pick_directions(site, slots, {1, 0});
                          }});
  }
}

bool misread_layout(const Site& site, size_t slot) {
  const Tensor* state = site.input(slot);
  if (!state) return false;
  const Shape shape = state->shape();
  return site.replace(slot, transpose(state->reshaped({shape[1], shape[0], shape[2]}), {1, 0, 2}));
}

bool repeat_first_row(const Site& site, size_t slot) {
  const Tensor* value = site.input(slot);
  if (!value) return false;
  const int64_t axis = slot == kSequenceLens || is_batch_first(site) ? 0 : 1;
  return site.replace(slot, gather_along(*value, axis, Ints(value->shape()[axis], 0)));
}

bool repeat_first_step(const Site& site) {
  const Tensor& x = *site.input(kX);
  const int64_t axis = is_batch_first(site) ? 1 : 0;
  return site.replace(kX, gather_along(x, axis, Ints(x.shape()[axis], 0)));
}

// `slots` are the states that live on. Unless `overrides`, a given initial state still resets one.
bool keep_state(const Site& site, const std::vector<size_t>& slots, bool overrides) {
  const auto kept_name = [](size_t slot) { return fmt::format("kept {}", slot); };
  Node whole = site.node;
  whole.outputs = {"", kept_name(kInitialH)};
  if (whole.op_type == "LSTM") whole.outputs.push_back(kept_name(kInitialC));
  std::map<size_t, Tensor> kept;
  for (NamedTensors values : site.earlier) {
    values.insert(site.graph.constants.begin(), site.graph.constants.end());
    for (const auto& [slot, state] : kept) {
      whole.inputs.resize(std::max(whole.inputs.size(), slot + 1));
      whole.inputs[slot] = "state before " + kept_name(slot);
      values.emplace(whole.inputs[slot], state);
    }
    evaluate_node(whole, site.graph, values);
    for (const size_t slot : slots) {
      if (values.contains(kept_name(slot)) && (overrides || !site.node.has_input(slot)))
        kept[slot] = values.at(kept_name(slot));
    }
  }
  bool changed = false;
  for (const auto& [slot, state] : kept) changed |= site.replace(slot, state);
  return changed;
}

void add_kept_state(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                    std::string_view what, const std::vector<size_t>& slots) {
  for (const bool overrides : {false, true}) {
    hypotheses.push_back(
        {op_types,
         {fmt::format("{}.{}", overrides ? "state_overrides_initial" : "state_kept", id),
          fmt::format("{} is kept from the previous call{}", what,
                      overrides ? ", over a given one" : "")},
         [=](const Site& site) { return keep_state(site, slots, overrides); }});
  }
}

void add_state_faults(Hypotheses& hypotheses) {
  add_kept_state(hypotheses, kRecurrentOps, "all", "the state", {kInitialH, kInitialC});
  add_kept_state(hypotheses, {"LSTM"}, "c", "the cell state", {kInitialC});
  add_kept_state(hypotheses, {"LSTM"}, "h", "the hidden state", {kInitialH});
  for (const size_t slot : {kInitialH, kInitialC, kSequenceLens}) {
    const std::string name(recurrent_input_name(slot));
    hypotheses.push_back(
        {kRecurrentOps,
         {"first_row_repeated." + name, "every batch row uses the first row's " + name},
         [slot](const Site& site) { return repeat_first_row(site, slot); }});
    if (slot == kSequenceLens) continue;
    hypotheses.push_back({kRecurrentOps,
                          {"other_layout." + name, name + " is read in the other layout"},
                          [slot](const Site& site) { return misread_layout(site, slot); }});
  }
  hypotheses.push_back({{"LSTM"},
                        {"initial_states_swapped", "initial_h and initial_c are swapped"},
                        [](const Site& site) {
                          site.node.inputs.resize(kP + 1);
                          std::swap(site.node.inputs[kInitialH], site.node.inputs[kInitialC]);
                          return site.node.inputs[kInitialH] != site.node.inputs[kInitialC];
                        }});
  hypotheses.push_back(
      {{"LSTM"}, {"final_states_swapped", "Y_h and Y_c are swapped"}, [](const Site& site) {
         site.node.outputs.resize(3);
         std::swap(site.node.outputs[1], site.node.outputs[2]);
         return site.node.outputs[1] != site.node.outputs[2];
       }});
}

Hypotheses common_recurrent_faults() {
  Hypotheses faults;
  add_ignored(faults, kRecurrentOps,
              {"direction", "layout", "clip", "input_forget", "linear_before_reset",
               "activation_alpha", "activation_beta"});
  add_to_group(
      faults, FaultGroup::kIgnoredAttribute,
      {{kRecurrentOps, {"ignored.activations", "activations are ignored"}, [](const Site& site) {
          return site.erase("activations");
        }}});
  add_ignored_input(faults, kRecurrentOps, kB, {"input_ignored.B", "the bias B is ignored"});
  add_ignored_input(faults, kRecurrentOps, kSequenceLens,
                    {"input_ignored.sequence_lens", "sequence_lens is ignored"});
  add_ignored_input(faults, kRecurrentOps, kInitialH,
                    {"input_ignored.initial_h", "initial_h is ignored"});
  add_ignored_input(faults, {"LSTM"}, kInitialC,
                    {"input_ignored.initial_c", "initial_c is ignored"});
  add_ignored_input(faults, {"LSTM"}, kP, {"input_ignored.P", "the peephole input P is ignored"});
  add_forced(faults, {"GRU"}, "linear_before_reset", int64_t{1});
  add_forced(faults, {"LSTM"}, "input_forget", int64_t{1});
  add_forced(faults, kRecurrentOps, "direction", std::string("reverse"));
  add_forced(faults, kRecurrentOps, "layout", int64_t{1});

  for (size_t slot = kX; slot <= kP; ++slot) {
    const std::string_view name = recurrent_input_name(slot);
    add_stale_inputs(faults, kRecurrentOps, name, fmt::format("input {}", name), slot, slot + 1);
  }
  add_stale_inputs(faults, kRecurrentOps, "weights", "set of weights", kW, kB + 1);
  add_stale_inputs(faults, kRecurrentOps, "states", "initial state", kInitialH, kInitialC + 1);
  add_rounded_inputs(faults, kRecurrentOps, "weights", "the weights W and R are", {kW, kR});
  add_rounded_inputs(faults, kRecurrentOps, "weights_and_biases", "the weights and biases are",
                     {kW, kR, kB, kP});
  add_rounded_inputs(faults, kRecurrentOps, "X", "the input X is", {kX});
  add_rounded_inputs(faults, kRecurrentOps, "B", "the bias B is", {kB});
  add_coarse_activations(faults, kRecurrentOps);
  return faults;
}

}  // namespace

Hypotheses recurrent_faults() {
  const CellNames lstm{"LSTM", {"i", "o", "f", "c"}};
  const CellNames gru{"GRU", {"z", "r", "h"}};
  const CellNames peepholes{"LSTM", {"i", "o", "f"}};
  Hypotheses hypotheses = common_recurrent_faults();
  for (const CellNames& cell : {lstm, gru, CellNames{"RNN", {"i"}}})
    add_bias_faults(hypotheses, cell);
  for (int64_t gate = 0; gate < 3; ++gate) {
    add_zeroed(hypotheses, "LSTM", kP, gate, 1,
               {"peephole_ignored." + peepholes.gates[gate],
                fmt::format("the peephole of gate {} is ignored", peepholes.gates[gate])});
  }
  add_orders(hypotheses, lstm, "gate", false);
  add_orders(hypotheses, gru, "gate", false);
  add_orders(hypotheses, peepholes, "peephole", true);
  hypotheses.push_back(
      {{"LSTM"}, {"forget_bias_added", "1 is added to the forget gate's bias"}, add_forget_bias});
  hypotheses.push_back(
      {{"LSTM"},
       {"input_forget_reversed", "input_forget derives the input gate from the forget gate"},
       [](const Site& site) {
         return site.node.get<int64_t>("input_forget", 0) != 0 &&
                pick_gates(site, {kW, kR, kB},
                           {kForgetGate, kOutputGate, kForgetGate, kCellGate}) &&
                negate_gate(site, kInputGate, 4);
       }});
  hypotheses.push_back(
      {{"GRU"},
       {"update_gate_inverted", "the update gate is inverted: z and 1 - z are swapped"},
       [](const Site& site) { return negate_gate(site, kUpdateGate, 3); }});
  hypotheses.push_back({{"GRU"},
                        {"bias_outside_reset",
                         "with linear_before_reset, the bias Rbh is added outside the reset gate"},
                        move_bias_outside_reset});
  hypotheses.push_back({{"GRU"},
                        {"bias_halves_swapped", "the two halves of the bias B are swapped"},
                        [](const Site& site) {
                          return pick_gates(site, {kB}, {3, 4, 5, 0, 1, 2});
                        }});
  hypotheses.push_back(
      {kRecurrentOps,
       {"recurrent_weights_transposed", "the recurrent weights R are used transposed"},
       [](const Site& site) {
         return edit_blocks(site, kR, [](const Tensor& blocks) {
           return transpose(blocks, {0, 1, 3, 2});
         });
       }});
  hypotheses.push_back({kRecurrentOps,
                        {"first_step_repeated", "every step reads the first step's input"},
                        repeat_first_step});
  add_direction_faults(hypotheses);
  add_state_faults(hypotheses);
  return hypotheses;
}

}  // namespace opdiff
