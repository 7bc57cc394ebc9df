#include <algorithm>

#include "harness/judge/variants/variant.h"
#include "reference_ops/transpose/transpose.h"

namespace opdiff {
namespace {

struct Range {
  int64_t start;
  int64_t end;
  int64_t step;
};

Variant on_ranges(std::string cause, const std::function<void(Range&)>& change) {
  return {{"Slice"}, std::move(cause), [change](const Site& site) {
            if (!site.input(1)) return false;
            const ElementType type = site.input(1)->type();
            Ints starts = site.input(1)->ints();
            Ints ends = site.input(2)->ints();
            const Ints given_steps = site.input(4) ? site.input(4)->ints() : Ints(starts.size(), 1);
            Ints steps = given_steps;
            for (size_t i = 0; i < starts.size(); ++i) {
              Range range{starts[i], ends[i], steps[i]};
              change(range);
              std::tie(starts[i], ends[i], steps[i]) = std::tie(range.start, range.end, range.step);
            }
            bool changed = site.replace(1, Tensor::list(starts, type));
            changed |= site.replace(2, Tensor::list(ends, type));
            return (steps != given_steps && site.replace(4, Tensor::list(steps, type))) || changed;
          }};
}

bool is_small(int64_t index) { return index > INT32_MIN && index < INT32_MAX; }

bool sort_axes(const Site& site) {
  const Tensor* given = site.input(3);
  if (!given) return false;
  Ints axes = resolve_distinct_axes(given->ints(), site.input(0)->rank(), "axes");
  if (std::ranges::is_sorted(axes)) return false;
  std::ranges::sort(axes);
  return site.replace(3, Tensor::list(axes, given->type()));
}

Ints perm_of(const Site& site, const Node& node) {
  return node.get("perm", reversed_axes(site.input(0)->rank()));
}

bool invert_perm(const Site& site) {
  const Ints perm = perm_of(site, site.node);
  Ints inverse(perm.size());
  for (int64_t i = 0; i < std::ssize(perm); ++i) inverse[perm[i]] = i;
  return inverse != perm && site.set("perm", inverse);
}

bool only_reshape(const Site& site) {
  const Shape shape = site.values.at(site.node.outputs.at(0)).shape();
  site.node = {"Reshape", site.node.inputs, site.node.outputs};
  return site.replace(1, Tensor::list(shape));
}

bool transpose_despite_identity(const Site& site) {
  const Ints perm = perm_of(site, site.node);
  return perm.size() > 1 && std::ranges::is_sorted(perm) && site.erase("perm");
}

bool swap_with_next(const Site& site) {
  Node* next = site.consumer();
  if (!next || next->op_type != "Transpose" || perm_of(site, *next) == perm_of(site, site.node))
    return false;
  std::swap(next->attributes, site.node.attributes);
  return true;
}

}  // namespace

Variants movement_variants() {
  return {
      {{"Slice"}, "axes are taken in ascending order, whatever order is given", sort_axes},
      on_ranges("starts, ends and steps are truncated to int32",
                [](Range& r) {
                  r = {static_cast<int32_t>(r.start), static_cast<int32_t>(r.end),
                       is_small(r.step) ? r.step : static_cast<int32_t>(r.step)};
                }),
      on_ranges("with a negative step, an end of INT32_MAX or INT64_MAX means through to the first "
                "element",
                [](Range& r) {
                  if (r.step < 0 && (r.end == INT32_MAX || r.end == INT64_MAX)) r.end = INT32_MIN;
                }),
      on_ranges("a negative step never reaches the first element: its end is clamped to 0, not -1",
                [](Range& r) {
                  if (r.step < 0 && r.end < 0) r.end = 0;
                }),
      on_ranges("with a negative step, an end of -1 means through to the first element",
                [](Range& r) {
                  if (r.step < 0 && r.end == -1) r.end = INT32_MIN;
                }),
      on_ranges("negative starts are clamped to 0, not counted from the end",
                [](Range& r) { r.start = std::max<int64_t>(r.start, 0); }),
      on_ranges("negative ends are clamped to 0, not counted from the end",
                [](Range& r) { r.end = std::max<int64_t>(r.end, 0); }),
      on_ranges("steps are taken as 1 or -1", [](Range& r) { r.step = r.step < 0 ? -1 : 1; }),
      on_ranges("ends are taken as inclusive",
                [](Range& r) {
                  if (is_small(r.end))
                    r.end = r.step < 0 ? (r.end == 0 ? INT32_MIN : r.end - 1)
                                       : (r.end == -1 ? INT32_MAX : r.end + 1);
                }),
      {{"Transpose"},
       "a Transpose whose perm is the identity is taken as a real one",
       transpose_despite_identity},
      {{"Transpose"}, "the inverse of perm is applied", invert_perm},
      {{"Transpose"}, "Transpose only reshapes, and moves no data", only_reshape},
      {{"Transpose"},
       "the perms of two consecutive Transposes are composed in the wrong order",
       swap_with_next},
  };
}

}  // namespace opdiff
