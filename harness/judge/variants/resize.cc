#include <algorithm>

#include "harness/judge/variants/variant.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/resize/readings.h"

namespace opdiff {
namespace {

enum ResizeSlot : size_t { kData, kRoi };

const Tensor* list_at(const Site& site, size_t slot) {
  const Tensor* list = site.graph.opset >= 11 ? site.input(slot) : nullptr;
  return list && list->size() > 0 ? list : nullptr;
}

Ints axes_of(const Site& site) {
  const int64_t rank = site.input(kData)->rank();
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
  if (site.input(kData)->shape() != site.values.at(site.node.outputs.at(0)).shape()) return false;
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

}  // namespace

Hypotheses resize_hypotheses() {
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
        "the DequantizeLinear and QuantizeLinear around Resize are dropped, so its result is "
        "truncated"},
       resize_integers,
       Outcome::kMismatch,
       Readings().with(kTruncateIntegers)},
  };
}

}  // namespace opdiff
