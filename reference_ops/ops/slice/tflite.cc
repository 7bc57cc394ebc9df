#include "reference_ops/ops/slice/slice.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

Tensor select(const Invocation& call, const std::vector<SliceRange>& ranges) {
  std::array<Ints, 3> lists;
  for (const SliceRange& range : ranges) {
    lists[0].push_back(range.start);
    lists[1].push_back(range.end);
    lists[2].push_back(range.step);
  }
  return run_as_onnx(call, "Slice",
                     {*call.inputs[0], Tensor::list(lists[0]), Tensor::list(lists[1]),
                      Tensor::list(iota(std::ssize(ranges))), Tensor::list(lists[2])})[0];
}

Tensors slice(const Invocation& call) {
  const Shape& shape = call.input(0).shape();
  const Ints begin = call.list_input(1);
  const Ints size = call.list_input(2);
  require_same_type(*call.inputs[1], "begin", *call.inputs[2], "size");
  OPDIFF_REQUIRE(begin.size() == shape.size() && size.size() == shape.size(),
                 "begin and size must have an entry for each of {} axes, but have {} and {}",
                 shape.size(), begin.size(), size.size());
  std::vector<SliceRange> ranges;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    OPDIFF_REQUIRE(begin[axis] >= 0 && begin[axis] <= shape[axis] && size[axis] >= -1 &&
                       size[axis] <= shape[axis] - begin[axis],
                   "begin and size must lie within shape {}, but are {} and {}", to_text(shape),
                   to_text(begin), to_text(size));
    ranges.push_back({begin[axis], size[axis] < 0 ? shape[axis] : begin[axis] + size[axis], 1});
  }
  return {select(call, ranges)};
}

class StridedSlice {
 public:
  explicit StridedSlice(const Invocation& call)
      : call_(call),
        shape_(call.input(0).shape()),
        begin_(call.list_input(1)),
        end_(call.list_input(2)),
        strides_(call.list_input(3)) {
    for (size_t slot = 1; slot <= 3; ++slot)
      require_type(*call.inputs[slot], "begin, end and strides", {ElementType::kInt32});
    OPDIFF_REQUIRE(
        end_.size() == begin_.size() && strides_.size() == begin_.size() &&
            std::ssize(begin_) <= kMaxRank,
        "begin, end and strides must have one length of at most {}, but have {}, {} and {}",
        kMaxRank, begin_.size(), end_.size(), strides_.size());
  }

  Tensor evaluate() {
    int64_t unnamed = std::ssize(shape_);
    int64_t ellipses = 0;
    for (size_t k = 0; k < begin_.size(); ++k) {
      ellipses += has("ellipsis_mask", k) ? 1 : 0;
      unnamed -= has("ellipsis_mask", k) || has("new_axis_mask", k) ? 0 : 1;
    }
    OPDIFF_REQUIRE(ellipses <= 1, "ellipsis_mask must have at most one bit, but has {}", ellipses);
    OPDIFF_REQUIRE(unnamed >= 0, "begin must name at most the {} axes of the input, but names {}",
                   shape_.size(), std::ssize(shape_) - unnamed);
    for (size_t k = 0; k < begin_.size(); ++k) {
      if (has("ellipsis_mask", k)) {
        take_whole(std::exchange(unnamed, 0));
      } else if (has("new_axis_mask", k)) {
        result_.push_back(1);
      } else {
        take_entry(k);
      }
    }
    take_whole(unnamed);
    return select(call_, ranges_).reshaped(result_);
  }

 private:
  [[nodiscard]] bool has(std::string_view mask, size_t k) const {
    return (attribute_of<int64_t>(call_.node, mask) >> k & 1) != 0;
  }

  void take_whole(int64_t axes) {
    for (; axes > 0; --axes) {
      result_.push_back(shape_[ranges_.size()]);
      ranges_.push_back({0, result_.back(), 1});
    }
  }

  void take_entry(size_t k) {
    const int64_t length = shape_[ranges_.size()];
    const int64_t stride = strides_[k];
    OPDIFF_REQUIRE(stride != 0, "strides must not hold 0, but is {}", to_text(strides_));
    // The first place in the direction of the stride, and the one past the last.
    const int64_t first = stride > 0 ? 0 : length - 1;
    const int64_t past = stride > 0 ? length : -1;
    const auto place = [&](int64_t index) {
      return std::clamp(index < 0 ? index + length : index, std::min(first, past),
                        std::max(first, past));
    };
    const int64_t start = has("begin_mask", k) ? first : place(begin_[k]);
    if (has("shrink_axis_mask", k)) {
      OPDIFF_REQUIRE(start >= 0 && start < length,
                     "begin must lie on a shrunk axis of length {}, but is {}", length, begin_[k]);
      return ranges_.push_back({start, start + 1, 1});
    }
    const bool is_length = flag_of(call_.node, "offset");
    const int64_t stop = has("end_mask", k) ? past : place(is_length ? start + end_[k] : end_[k]);
    // In ONNX's terms, -1 would count from the end.
    const SliceRange range =
        start < 0 ? SliceRange{0, 0, 1} : SliceRange{start, stop < 0 ? INT64_MIN : stop, stride};
    ranges_.push_back(range);
    result_.push_back(select_on_axis(length, range.start, range.end, range.step).count);
  }

  const Invocation& call_;
  const Shape& shape_;
  Ints begin_;
  Ints end_;
  Ints strides_;
  std::vector<SliceRange> ranges_;
  Shape result_;
};

}  // namespace

Operators slice_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "tfl.SLICE",
               .family = "slice",
               .inputs = {{"input", kMoved}, {"begin", kSetting}, {"size", kSetting}},
               .evaluate = slice}),
      copying({.op_type = "tfl.STRIDED_SLICE",
               .family = "slice",
               .inputs = {{"input", kMoved},
                          {"begin", kSetting},
                          {"end", kSetting},
                          {"strides", kSetting}},
               .attributes = {{.name = "begin_mask", .default_value = 0},
                              {.name = "end_mask", .default_value = 0},
                              {.name = "ellipsis_mask", .default_value = 0},
                              {.name = "new_axis_mask", .default_value = 0},
                              {.name = "shrink_axis_mask", .default_value = 0},
                              {.name = "offset", .default_value = 0}},
               .evaluate =
                   [](const Invocation& call) { return Tensors{StridedSlice(call).evaluate()}; }}),
  };
}

}  // namespace opdiff::tfl
