#include "fuzz/faults/common.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Of each type of node, this many can be skipped one at a time.
constexpr int64_t kSkippedSingly = 3;

// `later` counts the nodes of the same type that come after the one to skip.
FaultHypothesis skipped(std::string_view op_type, int64_t later) {
  return {{op_type},
          {fmt::format("skipped.{}", op_type),
           fmt::format("{} is skipped", op_type)},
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

FaultHypothesis ignored(const OpTypes& op_types, const std::string& attribute) {
  return {.op_types = op_types,
          .cause = {"ignored." + attribute, attribute + " is ignored"},
          .edit = [attribute](const Site& site) { return site.erase(attribute); },
          .group = FaultGroup::kIgnoredAttribute};
}

}  // namespace

void add_common_faults(Hypotheses& hypotheses, std::string_view op_type) {
  const Operator& op = operator_named(op_type);
  for (const AttributeRule& attribute : op.attributes) {
    add_ignored(hypotheses, {op_type}, {std::string(attribute.name)});
    add_forced_choices(hypotheses, op_type, std::string(attribute.name));
  }
  for (size_t slot = 0; slot < op.inputs.size(); ++slot) {
    if (op.inputs[slot].arity != Arity::kOptional) continue;
    const std::string name(op.inputs[slot].name);
    add_ignored_input(hypotheses, {op_type}, slot, {"ignored." + name, name + " is ignored"});
  }
  add_skipped(hypotheses, {op_type});
}

void add_ignored(Hypotheses& hypotheses, const OpTypes& op_types, const Strings& attributes) {
  for (const std::string& attribute : attributes)
    hypotheses.push_back(ignored(op_types, attribute));
}

void add_ignored_fused_activation(Hypotheses& hypotheses, const OpTypes& op_types) {
  hypotheses.emplace_back(ignored(op_types, "fused_activation_function")).is_shared = true;
}

void add_forced(Hypotheses& hypotheses, const OpTypes& op_types, const std::string& attribute,
                const Attribute& value) {
  add_to_group(hypotheses, FaultGroup::kForcedAttribute,
               {{op_types,
                 {fmt::format("forced.{}.{}", attribute, attribute_text(value)),
                  fmt::format("{} is taken as {}", attribute, attribute_text(value))},
                 [attribute, value](const Site& site) { return site.set(attribute, value); }}});
}

void add_forced_choices(Hypotheses& hypotheses, std::string_view op_type,
                        const std::string& attribute) {
  const auto& choices = operator_named(op_type).find_attribute(attribute)->choices;
  for (size_t i = 1; i < choices.size(); ++i)
    add_forced(hypotheses, {op_type}, attribute, std::string(choices[i]));
}

void add_ignored_input(Hypotheses& hypotheses, const OpTypes& op_types, size_t slot,
                       const Cause& cause) {
  add_to_group(hypotheses, FaultGroup::kIgnoredInput,
               {{op_types, cause, [slot](const Site& site) { return site.drop(slot); }}});
}

void add_skipped(Hypotheses& hypotheses, const OpTypes& op_types) {
  for (const std::string_view op_type : op_types) {
    for (int64_t later = 0; later < kSkippedSingly; ++later)
      add_to_group(hypotheses, FaultGroup::kSkippedNode, {skipped(op_type, later)});
  }
}

void add_stale_inputs(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                      std::string_view what, size_t first, size_t past) {
  for (const bool cached : {true, false}) {
    hypotheses.push_back(
        {op_types,
         cached ? Cause{fmt::format("cached_from_first_call.{}", id),
                        fmt::format(
                            "a stale {} is cached from the first call",
                            what)}
                : Cause{fmt::format("reused_from_previous_call.{}", id),
                        fmt::format("a stale {} is reused from the previous call", what)},
         [=](const Site& site) { return reuse_inputs(site, first, past, cached); }});
    hypotheses.back().group = FaultGroup::kStaleInput;
    hypotheses.back().is_shared = true;
  }
}

void add_or_extend(Hypotheses& hypotheses, FaultHypothesis hypothesis) {
  for (FaultHypothesis& known : hypotheses) {
    if (hypothesis.is_shared && known.is_shared && known.cause.id == hypothesis.cause.id)
      return append(known.op_types, std::move(hypothesis.op_types));
  }
  hypotheses.push_back(std::move(hypothesis));
}

Hypotheses reading_hypotheses() {
  Hypotheses hypotheses;
  for (const Reading* reading : all_readings()) {
    const auto may_matter = [reading](const Site& site) {
      const EvaluationOptions options;
      Invocation call{site.node, site.graph, site.graph.opset, options, {}};
      for (size_t slot = 0; slot < site.node.inputs.size(); ++slot)
        call.inputs.push_back(site.input(slot));
      return reading->may_matter(call);
    };
    hypotheses.push_back(
        {.op_types = operators_with(*reading),
         .cause = {std::string(reading->id), std::string(reading->description)},
         .edit = may_matter,
         .outcome = reading->disputed ? Outcome::kDisputed : Outcome::kMismatch,
         .readings = Readings().with(*reading),
         .group = reading->disputed ? FaultGroup::kDisputedReading : FaultGroup::kWrongReading});
  }
  return hypotheses;
}

}  // namespace opdiff
