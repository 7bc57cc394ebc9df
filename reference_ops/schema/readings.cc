#include "reference_ops/schema/readings.h"

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

const std::vector<std::string_view> kRecurrentTypes{"LSTM", "GRU", "RNN"};
const std::vector<std::string_view> kResizeTypes{"Resize", "Upsample"};
const std::vector<std::string_view> kTfliteLstmTypes{"tfl.UNIDIRECTIONAL_SEQUENCE_LSTM",
                                                     "tfl.BIDIRECTIONAL_SEQUENCE_LSTM", "tfl.LSTM"};

std::vector<ReadingInfo> disputed_readings() {
  using enum Reading;
  return {
      {kClipCellState,
       "clip_cell_state",
       true,
       {"LSTM"},
       "clip also limits the cell state on its way to the output"},
      {kKeepStateAtZeroLength, "keep_state_at_zero_length", true, kRecurrentTypes,
       "a row with sequence_lens 0 returns its initial state, not zeros"},
      {kParametersByPosition, "parameters_by_position", true, kRecurrentTypes,
       "activation_alpha and activation_beta are indexed by the activation's position"},
      {kParametersByDirection, "parameters_by_direction", true, kRecurrentTypes,
       "activation_alpha and activation_beta are indexed by direction"},
      {kAffineDefaultsToZero, "affine_defaults_to_zero", true, kRecurrentTypes,
       "Affine's alpha defaults to 0, not 1"},
      {kThresholdInclusive, "threshold_inclusive", true, kRecurrentTypes,
       "ThresholdedRelu passes a value equal to alpha"},
      {kSliceStartBeforeFirst,
       "slice_start_before_first",
       true,
       {"Slice"},
       "with a negative step, a start before the first element selects nothing"},
      {kFloat32Length, "float32_length", true, kResizeTypes,
       "the output length is computed in float32"},
      {kScaleFromLengths, "scale_from_lengths", true, kResizeTypes,
       "the scale is output length / input length, not the given one"},
      {kFractionalAlignCorners, "fractional_align_corners", true, kResizeTypes,
       "coordinates use the unrounded output length (input length x scale)"},
      {kRoiScalesLength, "roi_scales_length", true, kResizeTypes,
       "the roi scales the output length"},
      {kInexactBoundary,
       "inexact_boundary",
       true,
       {"Resize", "Upsample", "tfl.RESIZE_NEAREST_NEIGHBOR"},
       "a coordinate that float32 cannot compute exactly falls on the other side of a boundary"},
      {kTruncateIntegers, "truncate_integers", true, kResizeTypes,
       "integer results are truncated, not rounded"},
      {kFloorWhenShrinking, "floor_when_shrinking", true, kResizeTypes,
       "before opset 11, nearest takes the floor when shrinking"},
      {kHybridInFloat, "hybrid_in_float", true, kTfliteLstmTypes,
       "a hybrid LSTM computes in float, and does not quantise its inputs"},
      {kEmptyAxesSqueezeAll,
       "empty_axes_squeeze_all",
       true,
       {"Squeeze"},
       "an empty list of axes squeezes every axis of length 1, not none"},
  };
}

std::vector<ReadingInfo> wrong_readings() {
  using enum Reading;
  return {
      {kOutputPeepholeSeesOldCell,
       "output_peephole_sees_old_cell",
       false,
       {"LSTM"},
       "the output gate's peephole sees the previous cell state, not the new one"},
      {kReverseRunsForward, "reverse_runs_forward", false, kRecurrentTypes,
       "the reverse direction runs forward"},
      {kReverseOutputInVisitOrder, "reverse_output_in_visit_order", false, kRecurrentTypes,
       "the reverse direction writes Y in the order of its steps, not of time"},
      {kReverseStartsInPadding, "reverse_starts_in_padding", false, kRecurrentTypes,
       "the reverse direction ignores sequence_lens, and starts in the padding"},
      {kPaddingRepeatsState, "padding_repeats_state", false, kRecurrentTypes,
       "Y repeats the last state in the padding past sequence_lens, instead of zeros"},
      {kClipStoredCell,
       "clip_stored_cell",
       false,
       {"LSTM"},
       "clip is also applied to the stored cell state"},
      {kOldNearestRounds, "old_nearest_rounds", false, kResizeTypes,
       "before opset 11, nearest rounds the coordinate, instead of taking its floor"},
      {kOldHalfPixel, "old_half_pixel", false, kResizeTypes,
       "before opset 11, coordinates are half_pixel, not asymmetric"},
      {kUnitScaleIsCopied, "unit_scale_is_copied", false, kResizeTypes,
       "an axis with scale 1 is copied: its roi and coordinate mode are ignored"},
      {kSameLengthIsCopied, "same_length_is_copied", false, kResizeTypes,
       "an axis that keeps its length is copied, whatever its scale or roi"},
      {kOutsideTapsAreZero, "outside_taps_are_zero", false, kResizeTypes,
       "taps outside the border read zero, instead of the edge value"},
      {kOutsideTapsMirror, "outside_taps_mirror", false, kResizeTypes,
       "taps outside the border are mirrored, instead of repeating the edge value"},
      {kOutsideTapsWrap, "outside_taps_wrap", false, kResizeTypes,
       "taps outside the border wrap round, instead of repeating the edge value"},
      {kCoordinatesClamped, "coordinates_clamped", false, kResizeTypes,
       "coordinates are clamped at the border, instead of the taps"},
      {kOutputActivationIsTanh, "output_activation_is_tanh", false, kTfliteLstmTypes,
       "the cell state always goes through tanh on its way to the output, whatever "
       "fused_activation_function says"},
  };
}

}  // namespace

std::span<const ReadingInfo> all_readings() {
  static const std::vector<ReadingInfo> readings = [] {
    std::vector<ReadingInfo> all = disputed_readings();
    append(all, wrong_readings());
    return all;
  }();
  return readings;
}

const ReadingInfo& info(Reading reading) { return all_readings()[static_cast<int>(reading)]; }

std::vector<Reading> Readings::list() const {
  std::vector<Reading> result;
  for (const ReadingInfo& known : all_readings()) {
    if (has(known.reading)) result.push_back(known.reading);
  }
  return result;
}

}  // namespace opdiff
