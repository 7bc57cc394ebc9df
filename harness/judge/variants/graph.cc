#include <algorithm>

#include "harness/judge/variants/variant.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

// Of each type of node, this many can be skipped one at a time.
constexpr int64_t kSkippedSingly = 3;

// `later` counts the nodes of the same type that come after the one to skip.
FaultHypothesis skipped(std::string_view op_type, int64_t later) {
  return {{op_type},
          {fmt::format("skipped.{}", op_type),
           fmt::format("{} is skipped, and returns its input", op_type)},
          [=](const Site& site) {
            const Node* const begin = &site.node + 1;
            const Node* const end = site.graph.nodes.data() + site.graph.nodes.size();
            if (std::ranges::count(begin, end, op_type, &Node::op_type) != later) return false;
            bypass(site.node);
            return true;
          }};
}

bool reuse_inputs(const Site& site, size_t first, size_t past, bool from_first_call) {
  if (site.earlier.empty()) return false;
  const NamedTensors& stale = from_first_call ? site.earlier.front() : site.earlier.back();
  bool changed = false;
  for (size_t slot = first; slot < std::min(past, site.node.inputs.size()); ++slot) {
    const auto earlier = stale.find(site.node.inputs[slot]);
    if (earlier != stale.end()) changed |= site.replace(slot, earlier->second);
  }
  return changed;
}

void add_reused(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                std::string_view what, size_t first, size_t past) {
  for (const bool cached : {true, false}) {
    hypotheses.push_back(
        {op_types,
         cached ? Cause{fmt::format("cached_from_first_call.{}", id),
                        fmt::format(
                            "a stale {} is cached from the first call, and reused in later calls",
                            what)}
                : Cause{fmt::format("reused_from_previous_call.{}", id),
                        fmt::format("a stale {} is reused from the previous call", what)},
         [=](const Site& site) { return reuse_inputs(site, first, past, cached); }});
  }
}

}  // namespace

Hypotheses graph_hypotheses() {
  Hypotheses hypotheses;
  for (const std::string_view op_type :
       {"Transpose", "Slice", "Resize", "Upsample", "Add", "Relu", "Sigmoid", "Tanh"}) {
    for (int64_t later = 0; later < kSkippedSingly; ++later)
      hypotheses.push_back(skipped(op_type, later));
  }
  hypotheses.push_back(
      {{"QuantizeLinear"},
       {"quantize_pair_dropped", "a QuantizeLinear and DequantizeLinear pair is dropped"},
       [](const Site& site) {
         Node* next = site.consumer();
         if (!next || next->op_type != "DequantizeLinear") return false;
         bypass(*next);
         bypass(site.node);
         return true;
       }});
  for (size_t slot = kX; slot <= kP; ++slot) {
    add_reused(hypotheses, kRecurrentOps, recurrent_input_name(slot),
               fmt::format("input {}", recurrent_input_name(slot)), slot, slot + 1);
  }
  add_reused(hypotheses, kRecurrentOps, "weights", "set of weights", kW, kB + 1);
  add_reused(hypotheses, kRecurrentOps, "states", "initial state", kInitialH, kInitialC + 1);
  add_reused(hypotheses, {"Slice", "Transpose", "Resize", "Upsample"}, "data", "input", 0, 1);
  return hypotheses;
}

}  // namespace opdiff
