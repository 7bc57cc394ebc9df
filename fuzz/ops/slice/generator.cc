#include <algorithm>

#include "fuzz/ops/data_movement.h"
#include "fuzz/ops/patterns.h"
#include "fuzz/ops/slice/slice.h"

namespace opdiff {
namespace {

int64_t draw_extreme_index(Draw& draw, bool narrow, bool high) {
  if (narrow || draw.percent(35)) return high ? INT32_MAX : INT32_MIN;
  // Past 32 bits, but small in the low word.
  if (draw.percent(20)) return (high ? 1 : -1) * (int64_t{1} << 32) + draw.between(-2, 2);
  return high ? INT64_MAX : INT64_MIN + draw.below(2);
}

// A position in range, or one of the other ways to write a bound.
int64_t draw_bound(Draw& draw, int64_t position, int64_t length, bool narrow) {
  const int64_t roll = draw.below(100);
  const bool high = position >= length - 1;
  if (position < 0 || position >= length) {
    if (roll < 45) return draw_extreme_index(draw, narrow, high);
    const int64_t beyond = roll < 75 ? 0 : draw.between(1, 9);
    return high ? length + beyond : -length - 1 - beyond;
  }
  if (roll < 4) return draw_extreme_index(draw, narrow, draw.percent(50));
  if (roll < 10) return draw.between(-length - 3, length + 3);
  return roll < 40 ? position - length : position;
}

// `narrow` keeps it within int32.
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
  if (has_steps && draw.percent(4)) step = draw_extreme_index(draw, narrow, step > 0);
  if (draw.percent(4)) std::swap(first, past);
  return {draw_bound(draw, first, length, narrow), draw_bound(draw, past, length, narrow), step};
}

// One entry of a STRIDED_SLICE, for an axis of this length.
void draw_entry(Draw& draw, int64_t length, bool plain, std::array<Ints, 3>& lists,
                std::array<int64_t, 5>& masks) {
  const int64_t bit = int64_t{1} << lists[0].size();
  SliceRange range = draw_range(draw, length, draw.percent(60), true, plain);
  // The kernels add and subtract these in 32 bits.
  for (int64_t* value : {&range.start, &range.end, &range.step})
    *value = std::clamp<int64_t>(*value, -(1 << 29), 1 << 29);
  if (length > 0 && draw.percent(12)) {
    const int64_t place = draw.between(-length, length - 1);
    range = {place, place + 1, 1};
    masks[4] |= bit;
  } else {
    for (const size_t side : {0, 1}) masks.at(side) |= draw.percent(25) ? bit : 0;
  }
  lists[0].push_back(range.start);
  lists[1].push_back(range.end);
  lists[2].push_back(range.step);
}

Stage draw_strided_slice(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  // The converter writes one entry for each axis, and mostly resolves the other forms.
  const int64_t roll = input.plain ? 99 : draw.below(100);
  const int64_t special = draw.below(rank);
  std::array<Ints, 3> lists;
  std::array<int64_t, 5> masks{};  // in the order of kMaskKeys
  const auto add_marker = [&](size_t mask) {
    masks.at(mask) |= int64_t{1} << lists[0].size();
    for (size_t k = 0; k < lists.size(); ++k) lists.at(k).push_back(k == 2 ? 1 : 0);
  };
  for (int64_t axis = 0; axis < (roll >= 8 && roll < 12 ? special + 1 : rank); ++axis) {
    if (axis == special && roll >= 4 && roll < 8 && rank < 5) add_marker(3);
    if (axis == special && roll < 4) {
      add_marker(2);
      axis += draw.below(rank - axis);
    } else {
      draw_entry(draw, input.shape[axis], input.plain, lists, masks);
    }
  }
  Stage stage("tfl.strided_slice");
  stage.set("begin", lists[0]);
  stage.set("end", lists[1]);
  if (std::ranges::count(lists[2], 1) < std::ssize(lists[2])) stage.set("strides", lists[2]);
  for (size_t k = 0; k < masks.size(); ++k) {
    if (masks.at(k) != 0) stage.set(kMaskKeys.at(k), masks.at(k));
  }
  return stage;
}

}  // namespace

Stage draw_slice(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  const bool has_axes = draw.percent(input.plain ? 90 : 65);
  const bool has_steps = input.opset >= 10 && draw.percent(input.plain ? 45 : 65);
  const bool narrow = input.opset >= 10 && !input.plain && draw.rare_feature();
  Ints axes = has_axes ? draw.some_axes(rank) : iota(rank);
  Ints starts;
  Ints ends;
  Ints steps;
  for (int64_t& axis : axes) {
    const SliceRange range = draw_range(draw, input.shape[axis], has_steps, narrow, input.plain);
    starts.push_back(range.start);
    ends.push_back(range.end);
    steps.push_back(range.step);
    if (input.opset >= 11 && draw.percent(20)) axis -= rank;
  }
  Stage stage("slice");
  stage.set("starts", starts);
  stage.set("ends", ends);
  if (has_axes) stage.set("axes", axes);
  if (has_steps) stage.set("steps", steps);
  if (narrow) stage.set("index", "int32");
  return stage;
}

Stage draw_tflite_slice(Draw& draw, const StageInput& input) {
  const int64_t roll = draw.below(100);
  if (roll < 55) return draw_strided_slice(draw, input);
  const bool has_offset = roll < 57 && !input.plain;
  Ints begin;
  Ints size;
  for (const int64_t length : input.shape) {
    begin.push_back(draw.percent(40) || length == 0 ? 0 : draw.below(length));
    const int64_t rest = length - begin.back();
    const bool is_empty = rest == 0 || (!input.plain && draw.percent(1));
    size.push_back(is_empty                         ? 0
                   : !draw.percent(40)              ? draw.between(1, rest)
                   : has_offset || draw.percent(60) ? rest
                                                    : -1);
  }
  Stage stage(has_offset ? "tfl.strided_slice" : "tfl.slice");
  stage.set("begin", begin);
  stage.set(has_offset ? "end" : "size", size);
  stage.set_flag("offset", has_offset);
  if (!has_offset && !input.plain && draw.rare_feature()) stage.set("index", "int64");
  return stage;
}

Family slice_family() {
  const auto single = [](Draw& draw) {
    return draw_movement_case(draw, draw_slice, ElementType::kBfloat16,
                              {1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7});
  };
  const auto pattern = [](Draw& draw) {
    return draw_common_pattern(draw, {.draw = draw_slice, .follows_itself = true});
  };
  const auto tflite_single = [](Draw& draw) {
    return draw_tflite_movement_case(draw, draw_tflite_slice, {1, 2, 2, 3, 3, 3, 4, 4, 4, 5});
  };
  const auto tflite_pattern = [](Draw& draw) {
    return draw_tflite_mixed_chain(draw, {.draw = draw_tflite_slice, .follows_itself = true});
  };
  return {.name = "slice",
          .core_rank = 5,
          .weight = 7,
          .pattern_percent = 30,
          .onnx = onnx_generator(single, pattern),
          .tflite = tflite_generator(tflite_single, tflite_pattern)};
}

}  // namespace opdiff
