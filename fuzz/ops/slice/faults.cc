#include <algorithm>

#include "fuzz/faults/common.h"
#include "fuzz/ops/slice/slice.h"

namespace opdiff {
namespace {

enum SliceSlot : size_t { kStarts = 1, kEnds, kAxes, kSteps };

constexpr std::array<const char*, 5> kListNames{"", "starts", "ends", "axes", "steps"};

// Slice's lists are attributes before opset 10. Empty if left out.
Ints list_of(const Site& site, SliceSlot slot) {
  return site.input(slot) ? site.input(slot)->ints() : site.node.get<Ints>(kListNames.at(slot), {});
}

bool set_list(const Site& site, SliceSlot slot, const Ints& list) {
  if (site.graph.opset < 10) return site.set(kListNames.at(slot), list);
  return site.replace(slot, Tensor::list(list, site.input(kStarts)->type()));
}

FaultHypothesis on_ranges(Cause cause, const std::function<void(SliceRange&)>& change) {
  return {{"Slice"}, std::move(cause), [change](const Site& site) {
            Ints starts = list_of(site, kStarts);
            Ints ends = list_of(site, kEnds);
            Ints steps = list_of(site, kSteps);
            steps.resize(starts.size(), 1);
            const Ints given_steps = steps;
            for (size_t i = 0; i < starts.size(); ++i) {
              SliceRange range{starts[i], ends[i], steps[i]};
              change(range);
              std::tie(starts[i], ends[i], steps[i]) = std::tie(range.start, range.end, range.step);
            }
            bool changed = set_list(site, kStarts, starts);
            changed |= set_list(site, kEnds, ends);
            return (steps != given_steps && set_list(site, kSteps, steps)) || changed;
          }};
}

bool is_within_int32(int64_t index) { return index > INT32_MIN && index < INT32_MAX; }

bool sort_axes(const Site& site) {
  Ints axes = resolve_distinct_axes(list_of(site, kAxes), site.input(0)->rank(), "axes");
  if (std::ranges::is_sorted(axes)) return false;
  std::ranges::sort(axes);
  return set_list(site, kAxes, axes);
}

Hypotheses indexing_faults() {
  return {
      {{"Slice"},
       {"axes_sorted", "axes are taken in ascending order, whatever order is given"},
       sort_axes},
      on_ranges({"slice_lists_truncated_to_int32", "starts, ends and steps are truncated to int32"},
                [](SliceRange& r) {
                  r = {static_cast<int32_t>(r.start), static_cast<int32_t>(r.end),
                       is_within_int32(r.step) ? r.step : static_cast<int32_t>(r.step)};
                }),
      on_ranges(
          {"slice_backward_end_max_means_first",
           "with a negative step, an end of INT32_MAX or INT64_MAX includes index 0"},
          [](SliceRange& r) {
            if (r.step < 0 && (r.end == INT32_MAX || r.end == INT64_MAX)) r.end = INT32_MIN;
          }),
      on_ranges(
          {"slice_backward_end_clamped_to_zero",
           "a negative step never reaches the first element: its end is clamped to 0"},
          [](SliceRange& r) {
            if (r.step < 0 && r.end < 0) r.end = 0;
          }),
      on_ranges({"slice_backward_end_minus_one_means_first",
                 "with a negative step, an end of -1 means through to the first element"},
                [](SliceRange& r) {
                  if (r.step < 0 && r.end == -1) r.end = INT32_MIN;
                }),
      on_ranges({"slice_negative_starts_clamped",
                 "negative starts are clamped to 0, not counted from the end"},
                [](SliceRange& r) { r.start = std::max<int64_t>(r.start, 0); }),
      on_ranges({"slice_negative_ends_clamped",
                 "negative ends are clamped to 0, not counted from the end"},
                [](SliceRange& r) { r.end = std::max<int64_t>(r.end, 0); }),
      on_ranges({"slice_unit_steps", "steps are taken as 1 or -1"},
                [](SliceRange& r) { r.step = r.step < 0 ? -1 : 1; }),
      on_ranges({"slice_ends_inclusive", "ends are taken as inclusive"},
                [](SliceRange& r) {
                  if (is_within_int32(r.end))
                    r.end = r.step < 0 ? (r.end == 0 ? INT32_MIN : r.end - 1)
                                       : (r.end == -1 ? INT32_MAX : r.end + 1);
                }),

  };
}

}  // namespace

Hypotheses slice_faults() {
  Hypotheses faults;
  add_to_group(faults, FaultGroup::kIgnoredInput,
               {{{"Slice"}, {"input_ignored.axes", "axes are ignored"}, [](const Site& site) {
                   return site.drop(kAxes) || site.erase("axes");
                 }}});
  add_ignored_input(faults, {"Slice"}, kSteps, {"input_ignored.steps", "steps are ignored"});
  add_ignored(
      faults, {"tfl.STRIDED_SLICE"},
      {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask", "offset"});
  add_skipped(faults, {"Slice"});
  add_stale_data(faults, {"Slice"});
  add_to_group(faults, FaultGroup::kIndexing, indexing_faults());
  return faults;
}

}  // namespace opdiff
