#pragma once

#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

inline bool has_clip(const Invocation& call) { return call.node.attributes.contains("clip"); }
inline bool names_activations(const Invocation& call) {
  return call.node.attributes.contains("activations");
}
inline bool has_sequence_lens(const Invocation& call) { return call.node.has_input(kSequenceLens); }

// The specification allows these readings, or is silent.
inline constexpr Reading kClipCellState{
    "clip_cell_state", true, "clip also limits the cell state on its way to the output", has_clip};
inline constexpr Reading kKeepStateAtZeroLength{
    "keep_state_at_zero_length", true,
    "a row with sequence_lens 0 returns its initial state, not zeros", [](const Invocation& call) {
      return call.node.has_input(kInitialH) || call.node.has_input(kInitialC);
    }};
inline constexpr Reading kParametersByPosition{
    "parameters_by_position", true,
    "activation_alpha and activation_beta are indexed by the activation's position",
    names_activations};
inline constexpr Reading kParametersByDirection{
    "parameters_by_direction", true,
    "activation_alpha and activation_beta are indexed by direction", names_activations};
inline constexpr Reading kAffineDefaultsToZero{
    "affine_defaults_to_zero", true, "Affine's alpha defaults to 0, not 1", names_activations};
inline constexpr Reading kThresholdInclusive{"threshold_inclusive", true,
                                             "ThresholdedRelu passes a value equal to alpha",
                                             names_activations};
inline constexpr Reading kHybridInFloat{
    "hybrid_in_float", true, "a hybrid LSTM computes in float, and does not quantise its inputs",
    [](const Invocation& call) {
      return call.input(0).type_info().is_float() && call.input(2).type_info().is_integer();
    }};

// These are wrong.
inline constexpr Reading kOutputPeepholeSeesOldCell{
    "output_peephole_sees_old_cell", false,
    "the output gate's peephole sees the previous cell state, not the new one"};
inline constexpr Reading kOutputPeepholeAfterClip{
    "output_peephole_after_clip", false,
    "the output gate is clipped before its peephole is added, as well as after", has_clip};
inline constexpr Reading kReverseRunsForward{"reverse_runs_forward", false,
                                             "the reverse direction runs forward"};
inline constexpr Reading kReverseOutputInVisitOrder{
    "reverse_output_in_visit_order", false,
    "the reverse direction writes Y in the order of its steps, not of time"};
inline constexpr Reading kReverseStartsInPadding{
    "reverse_starts_in_padding", false,
    "the reverse direction ignores sequence_lens, and starts in the padding", has_sequence_lens};
inline constexpr Reading kPaddingRepeatsState{
    "padding_repeats_state", false, "Y repeats the last state past sequence_lens, instead of zeros",
    has_sequence_lens};
inline constexpr Reading kClipStoredCell{"clip_stored_cell", false,
                                         "clip is also applied to the stored cell state", has_clip};
inline constexpr Reading kOutputActivationIsTanh{
    "output_activation_is_tanh", false,
    "the output always has tanh of the cell state, not fused_activation_function"};

}  // namespace opdiff
