#include <algorithm>

#include "fuzz/faults/common.h"
#include "fuzz/ops/resize/resize.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/resize/readings.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

enum ResizeSlot : size_t { kResizedData, kRoi };

const Tensor* list_at(const Site& site, size_t slot) {
  const Tensor* list = site.graph.opset >= 11 ? site.input(slot) : nullptr;
  return list && list->size() > 0 ? list : nullptr;
}

Ints axes_of(const Site& site) {
  const int64_t rank = site.input(kResizedData)->rank();
  return resolve_distinct_axes(site.node.get("axes", iota(rank)), rank, "axes");
}

bool ignore_roi(const Site& site) {
  const Tensor* roi = list_at(site, kRoi);
  if (!roi) return false;
  std::vector<double> whole(roi->size(), 1);
  std::fill_n(whole.begin(), whole.size() / 2, 0);
  return site.replace(kRoi, Tensor::from_reals(roi->type(), roi->shape(), whole));
}

bool skip_at_same_shape(const Site& site) {
  if (site.input(kResizedData)->shape() != site.values.at(site.node.outputs.at(0)).shape())
    return false;
  bypass(site.node);
  return true;
}

bool interleave_roi(const Site& site) {
  const Tensor* roi = list_at(site, kRoi);
  if (!roi) return false;
  Ints picks = iota(roi->size());
  std::stable_partition(picks.begin(), picks.end(), [](int64_t i) { return i % 2 == 0; });
  return site.replace(kRoi, gather_along(*roi, 0, picks));
}

bool sort_resized_axes(const Site& site) {
  Ints axes = axes_of(site);
  if (std::ranges::is_sorted(axes)) return false;
  std::ranges::sort(axes);
  return site.set("axes", axes);
}

bool resize_integers(const Site& site) {
  Node* before = site.producer();
  Node* after = site.consumer();
  if (!before || !after || before->op_type != "DequantizeLinear" ||
      after->op_type != "QuantizeLinear")
    return false;
  bypass(*before);
  bypass(*after);
  return true;
}

Hypotheses geometry_faults() {
  return {
      {{"Resize", "Upsample"},
       {"resize_skipped_at_same_shape",
        "Resize is skipped if the shape is unchanged, whatever its scales or roi"},
       skip_at_same_shape},
      {{"Resize"}, {"input_ignored.roi", "roi is ignored"}, ignore_roi},
      {{"Resize"}, {"roi_read_as_pairs", "roi is read as pairs of start and end"}, interleave_roi},
      {{"Resize"},
       {"axes_sorted", "axes are taken in ascending order, whatever order is given"},
       sort_resized_axes},
      {{"Resize"},
       {"resize_quantize_pair_dropped",
        "the quantisers around Resize are dropped, so its result is truncated"},
       resize_integers,
       Outcome::kMismatch,
       Readings().with(kTruncateIntegers)},
  };
}

void add_tflite_resize_faults(Hypotheses& faults) {
  const OpTypes both{"tfl.RESIZE_BILINEAR", "tfl.RESIZE_NEAREST_NEIGHBOR"};
  add_ignored(faults, both, {"half_pixel_centers", "align_corners"});
  for (const char* flag : {"half_pixel_centers", "align_corners"})
    add_forced(faults, both, flag, int64_t{1});
  faults.push_back({{"tfl.RESIZE_BILINEAR"},
                    {"tflite.bilinear_as_nearest", "RESIZE_BILINEAR takes the nearest pixel"},
                    [](const Site& site) {
                      site.node.op_type = "tfl.RESIZE_NEAREST_NEIGHBOR";
                      return true;
                    }});
}

}  // namespace

Hypotheses resize_faults() {
  const OpTypes both{"Resize", "Upsample"};
  Hypotheses faults;
  add_to_group(faults, FaultGroup::kBeforeAttributes, geometry_faults());
  // An axis that is copied explains more than any one of the attributes that it loses.
  Hypotheses copying = reading_hypotheses();
  std::erase_if(copying, [](const FaultHypothesis& hypothesis) {
    return !hypothesis.readings.has(kUnitScaleIsCopied) &&
           !hypothesis.readings.has(kSameLengthIsCopied);
  });
  add_to_group(faults, FaultGroup::kBeforeAttributes, copying);
  add_ignored(faults, both,
              {"antialias", "exclude_outside", "cubic_coeff_a", "extrapolation_value",
               "keep_aspect_ratio_policy", "nearest_mode", "coordinate_transformation_mode", "mode",
               "axes"});
  add_forced(faults, {"Resize"}, "cubic_coeff_a", -0.5F);
  add_forced(faults, {"Resize"}, "exclude_outside", int64_t{1});
  add_forced(faults, {"Resize"}, "antialias", int64_t{1});
  for (const char* attribute :
       {"nearest_mode", "coordinate_transformation_mode", "mode", "keep_aspect_ratio_policy"})
    add_forced_choices(faults, "Resize", attribute);
  add_skipped(faults, both);
  add_stale_data(faults, both);
  add_to_group(faults, FaultGroup::kFixedPoint,
               {{both,
                 {"fixed_point_interpolation",
                  "has the low precision of fixed point"},
                 [](const Site& site) { return may_lose_precision(site.node); },
                 Outcome::kImprecise,
                 {},
                 Precision{{}, {}, {}, true}}});
  add_tflite_resize_faults(faults);
  return faults;
}

}  // namespace opdiff
