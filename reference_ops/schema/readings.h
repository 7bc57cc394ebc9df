#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace opdiff {

// Ways to compute an operator other than ours. See docs/readings.md.
enum class Reading {
  // The specification allows these, or is silent.
  kClipCellState,
  kKeepStateAtZeroLength,
  kParametersByPosition,
  kParametersByDirection,
  kAffineDefaultsToZero,
  kThresholdInclusive,
  kSliceStartBeforeFirst,
  kFloat32Length,
  kScaleFromLengths,
  kFractionalAlignCorners,
  kRoiScalesLength,
  kInexactBoundary,
  kTruncateIntegers,
  kFloorWhenShrinking,
  kHybridInFloat,
  kEmptyAxesSqueezeAll,
  // These are wrong. They exist to name a backend's fault, where no edit of the graph can.
  kOutputPeepholeSeesOldCell,
  kReverseRunsForward,
  kReverseOutputInVisitOrder,
  kReverseStartsInPadding,
  kPaddingRepeatsState,
  kClipStoredCell,
  kOldNearestRounds,
  kOldHalfPixel,
  kUnitScaleIsCopied,
  kSameLengthIsCopied,
  kOutsideTapsAreZero,
  kOutsideTapsMirror,
  kOutsideTapsWrap,
  kCoordinatesClamped,
  kOutputActivationIsTanh,
};

struct ReadingInfo {
  Reading reading;
  std::string_view id;  // stored in results, so it never changes
  bool disputed;
  std::vector<std::string_view> op_types;
  std::string_view description;
};

std::span<const ReadingInfo> all_readings();
const ReadingInfo& info(Reading reading);

class Readings {
 public:
  [[nodiscard]] bool has(Reading reading) const { return (bits_ & bit(reading)) != 0; }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  [[nodiscard]] Readings with(Reading reading) const { return Readings(bits_ | bit(reading)); }
  [[nodiscard]] Readings with(Readings more) const { return Readings(bits_ | more.bits_); }
  [[nodiscard]] std::vector<Reading> list() const;

  Readings() = default;
  friend bool operator==(Readings, Readings) = default;

 private:
  explicit Readings(uint64_t bits) : bits_(bits) {}
  static uint64_t bit(Reading reading) { return uint64_t{1} << static_cast<int>(reading); }
  uint64_t bits_ = 0;
};

}  // namespace opdiff
