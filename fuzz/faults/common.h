#pragma once

#include "fuzz/faults/hypothesis.h"

// The causes that any operator can have.
namespace opdiff {

// Adds those below that follow from the operator's definition: each attribute is ignored or taken
// as another choice, each optional input is ignored, and the node is skipped.
void add_common_faults(Hypotheses& hypotheses, std::string_view op_type);

void add_ignored(Hypotheses& hypotheses, const OpTypes& op_types, const Strings& attributes);
void add_ignored_fused_activation(Hypotheses& hypotheses, const OpTypes& op_types);
void add_forced(Hypotheses& hypotheses, const OpTypes& op_types, const std::string& attribute,
                const Attribute& value);
// Forces each of the attribute's choices but the first, which is its default and so "ignored".
void add_forced_choices(Hypotheses& hypotheses, std::string_view op_type,
                        const std::string& attribute);
void add_ignored_input(Hypotheses& hypotheses, const OpTypes& op_types, size_t slot,
                       const Cause& cause);
void add_skipped(Hypotheses& hypotheses, const OpTypes& op_types);
// The inputs in [first, past) keep their values from an earlier call.
void add_stale_inputs(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                      std::string_view what, size_t first, size_t past);
inline void add_stale_data(Hypotheses& hypotheses, const OpTypes& op_types) {
  add_stale_inputs(hypotheses, op_types, "data", "input", 0, 1);
}

// One for each of the operators' readings.
Hypotheses reading_hypotheses();

// Adds the hypothesis. If it is shared and its cause is there already, that one takes on its
// operators.
void add_or_extend(Hypotheses& hypotheses, FaultHypothesis hypothesis);

}  // namespace opdiff
