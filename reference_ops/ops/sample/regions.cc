#include "reference_ops/ops/pool/windows.h"
#include "reference_ops/ops/sample/taps.h"

// The operators that pool regions of interest.
namespace opdiff::formula {
namespace {

constexpr Reading kMaximumOfSamples{
    "roi_maximum_of_samples", true,
    "mode max takes the largest interpolated sample, and not the largest weighted pixel",
    [](const Invocation& call) { return choice(call.node, "mode") == 1; }};

// Each group is one bin of one region, in all channels.
struct PooledRegions : Formula {
  Shape image;
  Shape pooled;
  double scale;

  PooledRegions(const Invocation& call, int64_t columns, Shape bins)
      : image(float_input(call, 0, 22).shape()),
        pooled(std::move(bins)),
        scale(attribute_of<float>(call.node, "spatial_scale")) {
    const Tensor& rois = call.input(1);
    require_same_type(call.input(0), "X", rois, "rois");
    OPDIFF_REQUIRE(image.size() == 4 && image[2] > 0 && image[3] > 0,
                   "X must have rank 4 and some pixels, but has shape {}", to_text(image));
    OPDIFF_REQUIRE(rois.rank() == 2 && rois.shape()[1] == columns,
                   "rois must have {} columns, but has shape {}", columns, to_text(rois.shape()));
    OPDIFF_REQUIRE(pooled[0] > 0 && pooled[1] > 0, "the pooled shape must be positive, but is {}",
                   to_text(pooled));
    forms = {Tensor::placeholder(rois.type(), {rois.shape()[0], image[1], pooled[0], pooled[1]})};
    groups = rois.shape()[0] * pooled[0] * pooled[1];
  }

  [[nodiscard]] int64_t region_of(int64_t group) const { return group / (pooled[0] * pooled[1]); }
  // Axis 0 is the height.
  [[nodiscard]] double bin_of(int64_t group, int64_t axis) const {
    return static_cast<double>(axis == 0 ? group / pooled[1] % pooled[0] : group % pooled[1]);
  }
  [[nodiscard]] int64_t result_at(int64_t group, int64_t channel) const {
    const int64_t bins = pooled[0] * pooled[1];
    return (group / bins * image[1] + channel) * bins + group % bins;
  }
  [[nodiscard]] int64_t plane_at(double sample, int64_t channel) const {
    OPDIFF_REQUIRE(sample >= 0 && sample < static_cast<double>(image[0]),
                   "a region lies in image {}, but X has {}", sample, image[0]);
    return (static_cast<int64_t>(sample) * image[1] + channel) * image[2] * image[3];
  }
};

struct RoiAlign : PooledRegions {
  // More samples in one bin would take too long, and too much memory.
  static constexpr int64_t kMostSamples = kMaxElements >> 6;

  const Tensor& samples;
  int64_t sampling_ratio;
  bool is_half_pixel;
  bool takes_maximum;
  bool interpolates_first;

  explicit RoiAlign(const Invocation& call)
      : PooledRegions(call, 4,
                      {attribute_of<int64_t>(call.node, "output_height"),
                       attribute_of<int64_t>(call.node, "output_width")}),
        samples(call.input(2)),
        sampling_ratio(attribute_of<int64_t>(call.node, "sampling_ratio")),
        is_half_pixel(call.opset >= 16 && choice(call.node, "coordinate_transformation_mode") == 0),
        takes_maximum(choice(call.node, "mode") == 1),
        interpolates_first(!takes_maximum || call.reads(kMaximumOfSamples)) {
    require_type(samples, "batch_indices", {ElementType::kInt64});
    OPDIFF_REQUIRE(samples.shape() == Shape{forms[0].shape()[0]},
                   "batch_indices must have one entry for each region, but has shape {}",
                   to_text(samples.shape()));
    OPDIFF_REQUIRE(sampling_ratio >= 0, "sampling_ratio cannot be negative, but is {}",
                   sampling_ratio);
  }

  template <class A>
  void compute(A& a, int64_t group) const {
    using Number = typename A::Number;
    const Line<Number> rows = line(a, group, 0);
    const Line<Number> columns = line(a, group, 1);
    require_few_samples(static_cast<double>(rows.points.size() * columns.points.size()));
    std::vector<Point<Number>> points;
    for (const Point<Number>& row : rows.points) {
      for (const Point<Number>& column : columns.points) {
        points.push_back({cross_taps(a, row.taps, column.taps, image[3]),
                          row.may_vanish || column.may_vanish,
                          row.is_outside || column.is_outside});
        // A backend weighs four pixels, even where some of the weights are 0.
        if (!interpolates_first &&
            (row.taps.size() != 2 || column.taps.size() != 2 || points.back().taps.size() != 4))
          points.back().taps.push_back({-1, a.number(0)});
      }
    }
    for (int64_t c = 0; c < image[1]; ++c) {
      const int64_t start = plane_at(samples.real_at(region_of(group)), c);
      a.output(0, result_at(group, c), [&] {
        Number y = pool(a, points, start);
        if (rows.is_certain && columns.is_certain) return y;
        if constexpr (A::kBounds) return y.widened(kInfinity);
        return unknown_number(a);
      });
    }
  }

 private:
  template <class Number>
  struct Point {
    SampleTaps<Number> taps;
    bool may_vanish;  // it is too near the limit, beyond which a sample counts as 0, to tell
    bool is_outside;
  };
  // The samples of a bin along one axis.
  template <class Number>
  struct Line {
    std::vector<Point<Number>> points{};
    bool is_certain = false;
  };

  static void require_few_samples(double count) {
    if (count > kMostSamples)
      throw SizeLimitError(fmt::format("a bin has more than {} samples", kMostSamples));
  }

  template <class A, class Number = typename A::Number>
  [[nodiscard]] Line<Number> line(const A& a, int64_t group, int64_t axis) const {
    const auto edge = [&](int64_t column) {
      const Number scaled = a.coordinate(scale * a.input(1, region_of(group) * 4 + column));
      return is_half_pixel ? a.coordinate(scaled + -0.5) : scaled;
    };
    const Number start = edge(1 - axis);
    Number extent = a.coordinate(edge(3 - axis) - start);
    if (!is_half_pixel) extent = a.clamp(extent, 1, kInfinity);
    const Number bin = a.coordinate(extent / static_cast<double>(pooled[axis]));
    if (!std::isfinite(a.nominal(bin))) return {};
    Line<Number> line{.is_certain = true};
    auto count = static_cast<double>(sampling_ratio);
    if (sampling_ratio == 0) {
      count = std::ceil(a.nominal(bin));
      if (a.exceeds(bin, count).value_or(false)) count += 1;
      line.is_certain = a.exceeds(bin, count) == false && a.exceeds(bin, count - 1) == true;
    }
    require_few_samples(count);
    const auto length = static_cast<double>(image[2 + axis]);
    const Number first = a.coordinate(start + a.coordinate(bin_of(group, axis) * bin));
    for (int64_t i = 0; i < static_cast<int64_t>(std::max(count, 0.0)); ++i) {
      const Number x = a.coordinate(
          first + a.coordinate(a.coordinate((static_cast<double>(i) + 0.5) * bin) / count));
      const Number inside = a.clamp(x, 0, length - 1);
      if (!is_located(a.range(inside))) return {};
      const std::optional<bool> before = a.exceeds(-x, 1);
      const std::optional<bool> after = a.exceeds(x, length);
      Point<Number> point{
          taps_around(a, inside, false), !before || !after,
          before.value_or(a.nominal(x) < -1) || after.value_or(a.nominal(x) > length)};
      for (auto& tap : point.taps)
        tap.index = std::clamp<int64_t>(tap.index, 0, image[2 + axis] - 1);
      line.points.push_back(std::move(point));
    }
    return line;
  }

  template <class A, class Number>
  [[nodiscard]] Number value_at(const A& a, const Point<Number>& point, int64_t start) const {
    if (point.is_outside && !point.may_vanish) return a.number(0);
    Number value = a.number(0);
    if (interpolates_first) value = interpolate(a, point.taps, start, 4);
    for (size_t k = 0; k < point.taps.size() && !interpolates_first; ++k) {
      const auto& [index, weight] = point.taps[k];
      Number term = index < 0 ? weight : weight * a.input(0, start + index);
      if constexpr (A::kBounds) {
        if (index >= 0) term.radius += 4 * a.model.geometry * a.input(0, start + index).magnitude();
      }
      value = k == 0 ? term : a.max(value, term);
    }
    if constexpr (std::is_same_v<Number, Ball>) {
      if (point.may_vanish) return {point.is_outside ? 0 : value.middle, value.magnitude()};
    }
    return value;
  }

  template <class A, class Number>
  [[nodiscard]] Number pool(const A& a, const std::vector<Point<Number>>& points,
                            int64_t start) const {
    if (points.empty()) return a.number(0);
    Number largest = value_at(a, points[0], start);
    auto sum = a.sum();
    sum.add(largest);
    for (size_t k = 1; k < points.size(); ++k) {
      const Number value = value_at(a, points[k], start);
      if (takes_maximum) largest = a.max(largest, value);
      sum.add(value);
    }
    return takes_maximum ? largest : a.summed(sum, 2) / static_cast<double>(points.size());
  }
};

struct MaxRoiPool : PooledRegions {
  explicit MaxRoiPool(const Invocation& call)
      : PooledRegions(call, 5, pooled_shape_of(call.node)) {}

  template <class A>
  void compute(A& a, int64_t group) const {
    if constexpr (!std::is_same_v<A, Definition>) {
      const Extent rows = extent(a, group, 0);
      const Extent columns = extent(a, group, 1);
      const Ball sample = a.input(1, region_of(group) * 5);
      for (int64_t c = 0; c < image[1]; ++c) {
        const int64_t start = plane_at(sample.middle, c);
        const int64_t at = result_at(group, c);
        const int64_t best = largest(a, start, rows.exact, columns.exact, false);
        if (best >= 0) a.copy(0, at, 0, best);
        if constexpr (A::kBounds) {
          const int64_t highest = largest(a, start, rows.widest, columns.widest, true);
          if (highest >= 0) a.also_allow(0, at, a.input(0, highest).range());
          // An empty bin may gain any one pixel, however small.
          if (!rows.is_certain || !columns.is_certain || sample.radius != 0 ||
              (best < 0 && highest >= 0))
            a.also_allow(0, at, Interval::unbounded());
          const int64_t lowest = largest(a, start, rows.narrowest, columns.narrowest, false);
          if (best >= 0)
            a.also_allow(0, at, lowest < 0 ? Interval::unbounded() : a.input(0, lowest).range());
        }
      }
    }
  }

 private:
  using Pixels = std::pair<int64_t, int64_t>;  // the first, and one past the last
  // The pixels of a bin along one axis. Float32 may move an end that falls on a whole number.
  struct Extent {
    Pixels exact{};
    Pixels narrowest{};
    Pixels widest{};
    bool is_certain = false;
  };

  static Shape pooled_shape_of(const Node& node) {
    std::ignore = node.required<Ints>("pooled_shape");
    return pool::spatial_list(node, "pooled_shape", 2, 1);
  }

  template <class A>
  [[nodiscard]] Extent extent(const A& a, int64_t group, int64_t axis) const {
    Extent extent{.is_certain = true};
    Ints corners;
    for (const int64_t column : {2 - axis, 4 - axis}) {
      const Ball corner = a.coordinate(scale * a.input(1, region_of(group) * 5 + column));
      if (!(std::abs(corner.middle) < 0x1p30)) return {};
      corners.push_back(std::llround(corner.middle));
      const Interval rounded = map_ends(corner.range(), [](double end) { return std::round(end); });
      extent.is_certain = extent.is_certain && rounded.low == rounded.high;
    }
    const int64_t size = std::max<int64_t>(corners[1] - corners[0] + 1, 1);
    const int64_t bins = pooled[axis];
    const auto bin = static_cast<int64_t>(bin_of(group, axis));
    // The ends are these fractions of `bins`, give or take `slack`.
    const auto pixels = [&](int64_t slack) -> Pixels {
      const auto clipped = [&](int64_t numerator) {
        return std::clamp<int64_t>(corners[0] + numerator / bins, 0, image[2 + axis]);
      };
      return {clipped(bin == 0 ? 0 : bin * size - slack),
              clipped((bin + 1) * size + slack + bins - 1)};
    };
    const Ball step = Ball{static_cast<double>(size)} / static_cast<double>(bins);
    const int64_t far = size * bins >> 22;
    const int64_t slack = far == 0 && a.coordinate(step).radius == 0 ? 0 : far + 1;
    extent.exact = pixels(0);
    extent.narrowest = pixels(-far);
    extent.widest = pixels(slack);
    return extent;
  }

  // The position of the largest pixel, or of the one that may be largest; −1 if there is none.
  template <class A>
  [[nodiscard]] int64_t largest(const A& a, int64_t start, Pixels rows, Pixels columns,
                                bool by_highest) const {
    int64_t best = -1;
    double top = 0;
    for (int64_t row = rows.first; row < rows.second; ++row) {
      for (int64_t column = columns.first; column < columns.second; ++column) {
        const int64_t at = start + row * image[3] + column;
        const Ball x = a.input(0, at);
        const double value = by_highest ? x.range().high : x.middle;
        if (best >= 0 && (std::isnan(top) || value <= top)) continue;
        best = at;
        top = value;
      }
    }
    return best;
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators region_operators() {
  using namespace formula;
  using enum OperandRole;
  const AttributeRule scale{.name = "spatial_scale", .default_value = 1.0F};
  return {
      computed_by<RoiAlign>(
          {.op_type = "RoiAlign",
           .since = 10,
           .family = "sample",
           .kind = OperatorKind::kSumOfProducts,
           .inputs = {{"X", kData}, {"rois", kData}, {"batch_indices", kIndex}},
           .attributes = {scale,
                          {.name = "mode", .choices = {"avg", "max"}},
                          {.name = "output_height", .default_value = 1},
                          {.name = "output_width", .default_value = 1},
                          {.name = "sampling_ratio", .default_value = 0},
                          {.name = "coordinate_transformation_mode",
                           .since = 16,
                           .choices = {"half_pixel", "output_half_pixel"}}},
           .readings = {&kMaximumOfSamples},
           // A coarse precision leaves the number of samples open, which would excuse any fault.
           .has_precision_causes = false}),
      computed_by<MaxRoiPool>(
          {.op_type = "MaxRoiPool",
           .family = "pool",
           .kind = OperatorKind::kSelect,
           .inputs = {{"X", kData}, {"rois", kData}},
           .attributes = {scale,
                          {.name = "pooled_shape", .layout = AttributeLayout::kPerSpatialAxis}}})};
}

}  // namespace opdiff
