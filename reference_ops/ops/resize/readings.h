#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// TFLite's nearest operator has no mode, so this holds for it too.
inline bool has_nearest_mode(const Node& node) {
  return node.get<std::string>("mode", "nearest") == "nearest";
}
inline bool crops_to_roi(const Invocation& call) {
  return call.node.get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
}
inline bool is_old_nearest(const Invocation& call) {
  return has_nearest_mode(call.node) && call.opset < 11;
}

// The specification allows these readings, or is silent.
inline constexpr Reading kFloat32Length{"float32_length", true,
                                        "the output length is computed in float32"};
inline constexpr Reading kScaleFromLengths{
    "scale_from_lengths", true, "the scale is output length / input length, not the given one"};
inline constexpr Reading kFractionalAlignCorners{
    "fractional_align_corners", true,
    "coordinates use the unrounded output length (input length x scale)"};
inline constexpr Reading kRoiScalesLength{"roi_scales_length", true,
                                          "the roi scales the output length", crops_to_roi};
inline constexpr Reading kInexactBoundary{
    "inexact_boundary", true,
    "a coordinate that float32 cannot compute exactly falls on the other side of a boundary",
    [](const Invocation& call) { return crops_to_roi(call) || has_nearest_mode(call.node); }};
inline constexpr Reading kTruncateIntegers{
    "truncate_integers", true, "integer results are truncated, not rounded",
    [](const Invocation& call) {
      return !has_nearest_mode(call.node) && call.input(0).type_info().is_integer();
    }};
inline constexpr Reading kFloorWhenShrinking{
    "floor_when_shrinking", true, "before opset 11, nearest takes the floor when shrinking",
    is_old_nearest};

// These are wrong.
inline constexpr Reading kOldNearestRounds{
    "old_nearest_rounds", false,
    "before opset 11, nearest rounds the coordinate, instead of taking its floor", is_old_nearest};
inline constexpr Reading kOldHalfPixel{
    "old_half_pixel", false, "before opset 11, coordinates are half_pixel, not asymmetric",
    [](const Invocation& call) { return call.opset < 11; }};
inline constexpr Reading kUnitScaleIsCopied{
    "unit_scale_is_copied", false,
    "an axis with scale 1 is copied: its roi and coordinate mode are ignored"};
inline constexpr Reading kSameLengthIsCopied{
    "same_length_is_copied", false,
    "an axis that keeps its length is copied, whatever its scale or roi"};
inline constexpr Reading kOutsideTapsAreZero{
    "outside_taps_are_zero", false, "taps outside the border read zero, instead of the edge value"};
inline constexpr Reading kOutsideTapsMirror{
    "outside_taps_mirror", false,
    "taps outside the border are mirrored, instead of repeating the edge value"};
inline constexpr Reading kOutsideTapsWrap{
    "outside_taps_wrap", false,
    "taps outside the border wrap round, instead of repeating the edge value"};
inline constexpr Reading kCoordinatesClamped{
    "coordinates_clamped", false, "coordinates are clamped at the border, instead of the taps"};

}  // namespace opdiff
