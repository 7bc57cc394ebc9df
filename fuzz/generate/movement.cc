#include <algorithm>

#include "fuzz/generate/stages.h"
#include "reference_ops/ops/slice/slice.h"

namespace opdiff {
namespace {

int64_t extreme(Draw& draw, bool narrow, bool high) {
  if (narrow || draw.percent(35)) return high ? INT32_MAX : INT32_MIN;
  // Past 32 bits, but small in the low word.
  if (draw.percent(20)) return (high ? 1 : -1) * (int64_t{1} << 32) + draw.between(-2, 2);
  return high ? INT64_MAX : INT64_MIN + draw.below(2);
}

// A position in range, or one of the other ways to write a bound.
int64_t disguise(Draw& draw, int64_t position, int64_t length, bool narrow) {
  const int64_t roll = draw.below(100);
  const bool high = position >= length - 1;
  if (position < 0 || position >= length) {
    if (roll < 45) return extreme(draw, narrow, high);
    const int64_t beyond = roll < 75 ? 0 : draw.between(1, 9);
    return high ? length + beyond : -length - 1 - beyond;
  }
  if (roll < 4) return extreme(draw, narrow, draw.percent(50));
  if (roll < 10) return draw.between(-length - 3, length + 3);
  return roll < 40 ? position - length : position;
}

}  // namespace

SliceRange draw_range(Draw& draw, int64_t length, bool has_steps, bool narrow, bool plain) {
  int64_t first = draw.percent(35) ? 0 : draw.below(std::max<int64_t>(length, 1));
  int64_t past = draw.percent(35) ? length : draw.between(std::min(first + 1, length), length);
  int64_t step = has_steps ? draw.pick({1, 1, 2, 2, 3, 5, -1, -1, -1, -2, -3}) : 1;
  if (step < 0) first = std::exchange(past, first - 1) - 1;
  if (plain) {
    return {first,
            past < 0                             ? INT64_MIN
            : past == length && draw.percent(50) ? INT64_MAX
                                                 : past,
            step};
  }
  if (has_steps && draw.percent(4)) step = extreme(draw, narrow, step > 0);
  if (draw.percent(4)) std::swap(first, past);
  return {disguise(draw, first, length, narrow), disguise(draw, past, length, narrow), step};
}

Stage draw_slice(Draw& draw, const StageInput& setting) {
  const int64_t rank = std::ssize(setting.shape);
  const bool has_axes = draw.percent(setting.plain ? 90 : 65);
  const bool has_steps = setting.opset >= 10 && draw.percent(setting.plain ? 45 : 65);
  const bool narrow = setting.opset >= 10 && !setting.plain && draw.rare_feature();
  Ints axes = has_axes ? draw.some_axes(rank) : iota(rank);
  Ints starts;
  Ints ends;
  Ints steps;
  for (int64_t& axis : axes) {
    const SliceRange range =
        draw_range(draw, setting.shape[axis], has_steps, narrow, setting.plain);
    starts.push_back(range.start);
    ends.push_back(range.end);
    steps.push_back(range.step);
    if (setting.opset >= 11 && draw.percent(20)) axis -= rank;
  }
  Stage stage("slice");
  stage.set("starts", starts);
  stage.set("ends", ends);
  if (has_axes) stage.set("axes", axes);
  if (has_steps) stage.set("steps", steps);
  if (narrow) stage.set("index", "int32");
  return stage;
}

Stage draw_transpose(Draw& draw, const StageInput& setting) {
  const int64_t rank = std::ssize(setting.shape);
  Stage stage("transpose");
  const int64_t roll = draw.below(100);
  if (rank == 0 || roll < 12) return stage;
  Ints perm = roll < 45 ? iota(rank) : draw.permutation(rank);
  // Backends have kernels of their own for one moved axis, as in NCHW to NHWC.
  if (roll >= 20 && roll < 45) {
    const int64_t moved = draw.below(rank);
    std::erase(perm, moved);
    perm.insert(perm.begin() + draw.below(rank), moved);
  }
  stage.set("perm", perm);
  return stage;
}

}  // namespace opdiff
