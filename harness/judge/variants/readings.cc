#include "harness/judge/variants/variant.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

// A quick test that spares evaluating most readings which cannot matter.
bool may_matter(Reading reading, const Site& site) {
  using enum Reading;
  const Node& node = site.node;
  const auto crops = [&] {
    return node.get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  };
  const auto nearest = [&] { return node.get<std::string>("mode", "nearest") == "nearest"; };
  switch (reading) {
    case kClipCellState:
    case kClipStoredCell:
      return node.attributes.contains("clip");
    case kKeepStateAtZeroLength:
      return node.has_input(kInitialH) || node.has_input(kInitialC);
    case kParametersByPosition:
    case kParametersByDirection:
    case kAffineDefaultsToZero:
    case kThresholdInclusive:
      return node.attributes.contains("activations");
    case kReverseStartsInPadding:
    case kPaddingRepeatsState:
      return node.has_input(kSequenceLens);
    case kRoiScalesLength:
      return crops();
    case kInexactBoundary:
      return crops() || nearest();
    case kTruncateIntegers:
      return !nearest() && site.input(0)->type_info().is_integer();
    case kHybridInFloat:
      return site.input(0)->type_info().is_float() && site.input(2)->type_info().is_integer();
    case kEmptyAxesSqueezeAll:
      return site.input(1) ? site.input(1)->size() == 0 : node.get<Ints>("axes", {0}).empty();
    case kOldHalfPixel:
      return site.graph.opset < 11;
    case kOldNearestRounds:
    case kFloorWhenShrinking:
      return nearest() && site.graph.opset < 11;
    default:
      return true;
  }
}

}  // namespace

Hypotheses reading_hypotheses(bool disputed) {
  Hypotheses hypotheses;
  for (const ReadingInfo& known : all_readings()) {
    if (known.disputed != disputed) continue;
    hypotheses.push_back({known.op_types,
                          {std::string(known.id), std::string(known.description)},
                          [&known](const Site& site) { return may_matter(known.reading, site); },
                          disputed ? Outcome::kDisputed : Outcome::kMismatch,
                          Readings().with(known.reading)});
  }
  return hypotheses;
}

}  // namespace opdiff
