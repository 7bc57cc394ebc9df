#include "reference_ops/numerics/certainty.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/schema/dynamic_shape.h"

namespace opdiff {
namespace {

constexpr Reading kScoreAtThresholdKept{
    "score_at_threshold_kept", true, "a box whose score equals score_threshold is kept",
    [](const Invocation& call) { return call.optional_input(4) != nullptr; }};

// The ends of a box on its two axes.
template <class Number>
struct BoxEnds {
  std::array<Number, 2> low;
  std::array<Number, 2> high;
};

Interval lesser_end(Interval a, Interval b) {
  if (!a.bounded() || !b.bounded()) return Interval::unbounded();
  return {std::min(a.low, b.low), std::min(a.high, b.high)};
}

Interval greater_end(Interval a, Interval b) {
  if (!a.bounded() || !b.bounded()) return Interval::unbounded();
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

// Picks boxes as exact arithmetic does, and notes from which pick on a backend may rightly differ.
class BoxPicker {
 public:
  // The default error model leaves in doubt only what the specification does.
  BoxPicker(const Invocation& call, const Bound& boxes, const Bound& scores,
            const ErrorModel& model)
      : call_(call), model_(model), is_centred_(flag_of(call.node, "center_point_box")) {
    const Tensor& corners = call.input(0);
    const Shape& shape = call.input(1).shape();
    require_type(corners, "boxes", {ElementType::kFloat32});
    require_type(call.input(1), "scores", {ElementType::kFloat32});
    OPDIFF_REQUIRE(shape.size() == 3 && corners.shape() == (Shape{shape[0], shape[2], 4}),
                   "boxes and scores must have shapes [batch, boxes, 4] and [batch, classes, "
                   "boxes], but have {} and {}",
                   to_text(corners.shape()), to_text(shape));
    most_ = scalar(2, "max_output_boxes_per_class", ElementType::kInt64).value_or(0);
    iou_threshold_ = scalar(3, "iou_threshold", ElementType::kFloat32).value_or(0);
    OPDIFF_REQUIRE(iou_threshold_ >= 0 && iou_threshold_ <= 1,
                   "iou_threshold must lie in [0, 1], but is {}", iou_threshold_);
    score_threshold_ = scalar(4, "score_threshold", ElementType::kFloat32);
    const Intervals numbers = boxes.loaded(model);
    for (size_t first = 0; first < numbers.size(); first += 4)
      boxes_.push_back(enclosed_box(std::span(numbers).subspan(first, 4)));
    scores_ = scores.loaded(model);
    for (int64_t row = 0; !scores_.empty() && row < shape[0] * shape[1]; ++row)
      pick_in(row / shape[1], row % shape[1]);
  }

  [[nodiscard]] Tensor picks() const {
    return Tensor::from_ints(ElementType::kInt64, {std::ssize(picks_) / 3, 3}, picks_);
  }
  // The first element of the picks that is in doubt. It may be the one after their end.
  [[nodiscard]] std::optional<size_t> first_doubt() const { return first_doubt_; }

 private:
  [[nodiscard]] std::optional<double> scalar(size_t slot, std::string_view name,
                                             ElementType type) const {
    const Tensor* tensor = call_.optional_input(slot);
    if (!tensor || tensor->size() == 0) return std::nullopt;
    require_type(*tensor, name, {type});
    OPDIFF_REQUIRE(tensor->size() == 1, "{} must have 1 element, but has {}", name, tensor->size());
    return tensor->real_at(0);
  }

  [[nodiscard]] BoxEnds<Interval> enclosed_box(std::span<const Interval> numbers) const {
    BoxEnds<Interval> box;
    for (size_t axis = 0; axis < 2; ++axis) {
      const Interval a = numbers[axis];
      const Interval b = numbers[axis + 2];
      const Interval half = b * Interval::point(0.5);
      box.low[axis] = is_centred_ ? model_.store(a - half) : lesser_end(a, b);
      box.high[axis] = is_centred_ ? model_.store(a + half) : greater_end(a, b);
    }
    return box;
  }

  // Empty if a coordinate is not finite.
  [[nodiscard]] std::optional<BoxEnds<Rational>> exact_box(int64_t number) const {
    BoxEnds<Rational> box;
    for (int64_t axis = 0; axis < 2; ++axis) {
      const double a = call_.input(0).real_at(4 * number + axis);
      const double b = call_.input(0).real_at(4 * number + axis + 2);
      if (!std::isfinite(a) || !std::isfinite(b)) return std::nullopt;
      box.low[axis] = is_centred_ ? Rational(Rational(a) - b / 2) : Rational(std::min(a, b));
      box.high[axis] = is_centred_ ? Rational(Rational(a) + b / 2) : Rational(std::max(a, b));
    }
    return box;
  }

  // Whether the intersection over union exceeds the threshold, unless rounding could decide that.
  [[nodiscard]] std::optional<bool> surely_overlap(const BoxEnds<Interval>& a,
                                                   const BoxEnds<Interval>& b) const {
    Interval shared = Interval::point(1);
    Interval area_a = shared;
    Interval area_b = shared;
    for (size_t axis = 0; axis < 2; ++axis) {
      const Interval side =
          lesser_end(a.high[axis], b.high[axis]) - greater_end(a.low[axis], b.low[axis]);
      if (side.high <= 0) return false;
      shared = model_.store(shared * greater_end(model_.store(side), {}));
      area_a = model_.store(area_a * model_.store(a.high[axis] - a.low[axis]));
      area_b = model_.store(area_b * model_.store(b.high[axis] - b.low[axis]));
    }
    // A backend may also multiply by a reciprocal, or multiply the threshold by the union.
    const Interval ratio =
        model_.store(shared / model_.store(model_.store(area_a + area_b) - shared), 3);
    if (ratio.bounded() && (ratio.low > iou_threshold_ || ratio.high <= iou_threshold_))
      return ratio.low > iou_threshold_;
    return std::nullopt;
  }

  [[nodiscard]] bool exactly_overlap(int64_t first, int64_t second) const {
    const auto a = exact_box(first);
    const auto b = exact_box(second);
    if (!a || !b) return false;
    Rational shared = 1;
    Rational area_a = 1;
    Rational area_b = 1;
    for (size_t axis = 0; axis < 2; ++axis) {
      const Rational side =
          std::min(a->high[axis], b->high[axis]) - std::max(a->low[axis], b->low[axis]);
      if (side <= 0) return false;
      shared *= side;
      area_a *= a->high[axis] - a->low[axis];
      area_b *= b->high[axis] - b->low[axis];
    }
    return shared > iou_threshold_ * (area_a + area_b - shared);
  }

  bool is_suppressed(int64_t box, const Ints& kept) {
    Ints doubtful;
    for (const int64_t other : kept) {
      const std::optional<bool> overlaps = call_.options.definition_only
                                               ? exactly_overlap(box, other)
                                               : surely_overlap(boxes_[box], boxes_[other]);
      if (!overlaps) doubtful.push_back(other);
      if (overlaps.value_or(false)) return true;
    }
    if (!doubtful.empty()) doubt();
    return std::ranges::any_of(doubtful,
                               [&](int64_t other) { return exactly_overlap(box, other); });
  }

  [[nodiscard]] bool passes(double score) const {
    return !score_threshold_ || score > *score_threshold_ ||
           (score == *score_threshold_ && call_.reads(kScoreAtThresholdKept));
  }

  void doubt() { first_doubt_ = first_doubt_.value_or(picks_.size()); }

  void pick_in(int64_t batch, int64_t label) {
    const Shape& shape = call_.input(1).shape();
    const int64_t start = (batch * shape[1] + label) * shape[2];
    const std::span<const float> scores = call_.input(1).values<float>().subspan(start, shape[2]);
    const std::span<const Interval> ranges = std::span(scores_).subspan(start, shape[2]);
    Ints order;
    for (int64_t box = 0; box < shape[2]; ++box) {
      if (!ranges[box].bounded() && scores[box] != -HUGE_VALF) doubt();
      if (!std::isnan(scores[box]) &&
          (passes(scores[box]) || (ranges[box].bounded() && passes(ranges[box].high))))
        order.push_back(box);
    }
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) { return scores[a] > scores[b]; });
    // The highest score that any later box may have.
    std::vector<double> rivals(order.size() + 1, -HUGE_VAL);
    for (size_t k = order.size(); k-- > 0;)
      rivals[k] = std::max(rivals[k + 1], ranges[order[k]].high);
    Ints kept;
    for (size_t k = 0; k < order.size() && static_cast<double>(kept.size()) < most_; ++k) {
      const int64_t box = order[k];
      if (is_suppressed(batch * shape[2] + box, kept)) continue;
      if (ranges[box].low <= rivals[k + 1] || !passes(ranges[box].low)) doubt();
      if (!passes(scores[box])) return;
      kept.push_back(batch * shape[2] + box);
      picks_.insert(picks_.end(), {batch, label, box});
    }
  }

  const Invocation& call_;
  ErrorModel model_;
  bool is_centred_;
  double most_;  // picks for each class
  double iou_threshold_;
  std::optional<double> score_threshold_;
  std::vector<BoxEnds<Interval>> boxes_;
  Intervals scores_;
  Ints picks_;  // a batch, a class and a box for each
  std::optional<size_t> first_doubt_;
};

Tensors suppress_boxes(const Invocation& call) {
  return {BoxPicker(call, Bound(call.input(0)), Bound(call.input(1)), {}).picks()};
}

Bounds bound_suppression(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const ErrorModel model = ErrorModel::of(call.input(0).type(), bounding.precision);
  require_same_type(call.input(0), "boxes", call.input(1), "scores");
  const BoxPicker picker(call, *bounding.inputs[0], *bounding.inputs[1], model);
  const Bound exact(picker.picks());
  if (!std::all_of(bounding.inputs.begin() + 2, bounding.inputs.end(), is_certain))
    return any_values_for({exact.nominal()});
  if (!picker.first_doubt()) return {exact};
  // If only further picks are in doubt, the last element stands for them.
  Intervals ranges = exact.ranges();
  for (size_t i = std::min(*picker.first_doubt(), ranges.size() - 1); i < ranges.size(); ++i)
    ranges[i] = Interval::unbounded();
  return {Bound(exact.nominal(), std::move(ranges))};
}

}  // namespace

Operators non_max_suppression_operators() {
  using enum OperandRole;
  return {{.op_type = "NonMaxSuppression",
           .since = 10,
           .family = "selection",
           .kind = OperatorKind::kSelect,
           .inputs = {{"boxes", kData},
                      {"scores", kData},
                      {"max_output_boxes_per_class", kSetting, Arity::kOptional},
                      {"iou_threshold", kSetting, Arity::kOptional},
                      {"score_threshold", kSetting, Arity::kOptional}},
           .attributes = {{.name = "center_point_box", .default_value = 0}},
           .readings = {&kScoreAtThresholdKept},
           .infer = DynamicShape{},
           .evaluate = suppress_boxes,
           .bound = bound_suppression}};
}

}  // namespace opdiff
