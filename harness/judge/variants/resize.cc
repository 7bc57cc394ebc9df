#include <algorithm>

#include "harness/judge/variants/variant.h"
#include "reference_ops/core/gather.h"

namespace opdiff {
namespace {

enum Slot : size_t { kData, kRoi, kScales, kSizes };

const Tensor* list_at(const Site& site, size_t slot) {
  const Tensor* list = site.graph.opset >= 11 ? site.input(slot) : nullptr;
  return list && list->size() > 0 ? list : nullptr;
}

Ints axes_of(const Site& site) {
  const int64_t rank = site.input(kData)->rank();
  return resolve_distinct_axes(site.node.get("axes", first_axes(rank)), rank, "axes");
}

bool keeps_length(const Site& site, int64_t axis) {
  return site.input(kData)->shape()[axis] == site.values.at(site.node.outputs.at(0)).shape()[axis];
}

// Sets an entry of the list in `slot`, for each listed axis that `chosen` picks. `half` is for roi.
bool reset_entries(const Site& site, size_t slot, size_t half, double value,
                   const std::function<bool(size_t)>& chosen) {
  const Tensor* given = list_at(site, slot);
  if (!given) return false;
  Tensor list = *given;
  const size_t count = axes_of(site).size();
  for (size_t i = 0; i < count && half * count + i < static_cast<size_t>(list.size()); ++i) {
    if (chosen(i)) list.set_real(static_cast<int64_t>(half * count + i), value);
  }
  return site.replace(slot, list);
}

bool ignore_roi(const Site& site, const std::function<bool(size_t)>& chosen) {
  const bool changed = reset_entries(site, kRoi, 0, 0, chosen);
  return reset_entries(site, kRoi, 1, 1, chosen) || changed;
}

bool ignore_roi_at_scale_1(const Site& site) {
  const Ints axes = axes_of(site);
  const Tensor* scales = list_at(site, kScales);
  return ignore_roi(site, [&](size_t i) {
    return scales ? scales->real_at(static_cast<int64_t>(i)) == 1 : keeps_length(site, axes[i]);
  });
}

bool copy_unchanged_axes(const Site& site) {
  const Ints axes = axes_of(site);
  const auto unchanged = [&](size_t i) { return keeps_length(site, axes[i]); };
  const bool changed = ignore_roi(site, unchanged);
  return reset_entries(site, kScales, 0, 1, unchanged) || changed;
}

bool skip_at_same_shape(const Site& site) {
  if (site.input(kData)->shape() != site.values.at(site.node.outputs.at(0)).shape()) return false;
  bypass(site.node);
  return true;
}

bool interleave_roi(const Site& site) {
  const Tensor* roi = list_at(site, kRoi);
  if (!roi) return false;
  Ints picks = first_axes(roi->size());
  std::ranges::stable_partition(picks, [](int64_t i) { return i % 2 == 0; });
  return site.replace(kRoi, gather_along(*roi, 0, picks));
}

bool sort_axes(const Site& site) {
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

}  // namespace

Variants resize_variants() {
  return {
      {{"Resize", "Upsample"},
       "Resize is skipped if the shape is unchanged, whatever its scales or roi",
       skip_at_same_shape},
      {{"Resize"}, "roi is ignored on an axis with scale 1", ignore_roi_at_scale_1},
      {{"Resize"},
       "an axis that keeps its length is copied, whatever its scale or roi",
       copy_unchanged_axes},
      {{"Resize"},
       "roi is ignored",
       [](const Site& site) { return ignore_roi(site, [](size_t) { return true; }); }},
      {{"Resize"}, "roi is read as pairs of start and end", interleave_roi},
      {{"Resize"}, "axes are taken in ascending order, whatever order is given", sort_axes},
      {{"Resize"},
       "the DequantizeLinear and QuantizeLinear around Resize are dropped, so its result is "
       "truncated",
       resize_integers,
       Outcome::kMismatch,
       Readings().with(Reading::kTruncateIntegers)},
  };
}

}  // namespace opdiff
