#include "reference_ops/core/readings.h"

namespace opdiff {

std::span<const ReadingInfo> all_readings() {
  using enum Reading;
  static const std::vector<std::string_view> recurrent{"LSTM", "GRU", "RNN"};
  static const std::vector<std::string_view> resize{"Resize", "Upsample"};
  static const std::vector<std::string_view> tflite_lstm{
      "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM", "tfl.BIDIRECTIONAL_SEQUENCE_LSTM", "tfl.LSTM"};
  static const std::vector<ReadingInfo> readings{
      {kClipCellState, true, {"LSTM"}, "clip also limits the cell state on its way to the output"},
      {kKeepStateAtZeroLength, true, recurrent,
       "a row with sequence_lens 0 returns its initial state, not zeros"},
      {kParametersByPosition, true, recurrent,
       "activation_alpha and activation_beta are indexed by the activation's position"},
      {kParametersByDirection, true, recurrent,
       "activation_alpha and activation_beta are indexed by direction"},
      {kAffineDefaultsToZero, true, recurrent, "Affine's alpha defaults to 0, not 1"},
      {kThresholdInclusive, true, recurrent, "ThresholdedRelu passes a value equal to alpha"},
      {kSliceStartBeforeFirst,
       true,
       {"Slice"},
       "with a negative step, a start before the first element selects nothing"},
      {kFloat32Length, true, resize, "the output length is computed in float32"},
      {kScaleFromLengths, true, resize,
       "the scale is output length / input length, not the given one"},
      {kFractionalAlignCorners, true, resize,
       "coordinates use the unrounded output length (input length x scale)"},
      {kRoiScalesLength, true, resize, "the roi scales the output length"},
      {kInexactBoundary,
       true,
       {"Resize", "Upsample", "tfl.RESIZE_NEAREST_NEIGHBOR"},
       "a coordinate that float32 cannot compute exactly falls on the other side of a boundary"},
      {kTruncateIntegers, true, resize, "integer results are truncated, not rounded"},
      {kFloorWhenShrinking, true, resize,
       "before opset 11, nearest takes the floor when shrinking"},
      {kHybridInFloat, true, tflite_lstm,
       "a hybrid LSTM computes in float, and does not quantise its inputs"},
      {kOutputPeepholeSeesOldCell,
       false,
       {"LSTM"},
       "the output gate's peephole sees the previous cell state, not the new one"},
      {kReverseRunsForward, false, recurrent, "the reverse direction runs forward"},
      {kReverseOutputInVisitOrder, false, recurrent,
       "the reverse direction writes Y in the order of its steps, not of time"},
      {kReverseStartsInPadding, false, recurrent,
       "the reverse direction ignores sequence_lens, and starts in the padding"},
      {kPaddingRepeatsState, false, recurrent,
       "Y repeats the last state in the padding past sequence_lens, instead of zeros"},
      {kClipStoredCell, false, {"LSTM"}, "clip is also applied to the stored cell state"},
      {kOldNearestRounds, false, resize,
       "before opset 11, nearest rounds the coordinate, instead of taking its floor"},
      {kOldHalfPixel, false, resize, "before opset 11, coordinates are half_pixel, not asymmetric"},
      {kUnitScaleIsCopied, false, resize,
       "an axis with scale 1 is copied: its roi and coordinate mode are ignored"},
      {kSameLengthIsCopied, false, resize,
       "an axis that keeps its length is copied, whatever its scale or roi"},
      {kOutsideTapsAreZero, false, resize,
       "taps outside the border read zero, instead of the edge value"},
      {kOutsideTapsMirror, false, resize,
       "taps outside the border are mirrored, instead of repeating the edge value"},
      {kOutsideTapsWrap, false, resize,
       "taps outside the border wrap round, instead of repeating the edge value"},
      {kCoordinatesClamped, false, resize,
       "coordinates are clamped at the border, instead of the taps"},
      {kOutputActivationIsTanh, false, tflite_lstm,
       "the cell state always goes through tanh on its way to the output, whatever "
       "fused_activation_function says"},
  };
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
