#include "reference_ops/core/collections.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/sample/taps.h"

namespace opdiff::formula {
namespace {

constexpr Reading kBorderClampsCoordinate{
    "grid_border_clamps_coordinate", true,
    "cubic sampling with border padding moves a point outside the image onto its edge",
    [](const Invocation& call) { return choice(call.node, "padding_mode") == 1; }};

// Each group is one point of the grid, in all channels.
struct GridSample : Formula {
  enum Mode { kLinear, kNearest, kCubic };
  enum Padding { kZeros, kBorder, kReflection };

  const Tensor& grid;
  Shape lengths;  // of the spatial axes
  int64_t channels;
  int64_t plane;
  int64_t points;  // in each sample
  int mode;
  int padding;
  bool aligns_corners;
  bool clamps_coordinate;

  explicit GridSample(const Invocation& call)
      : grid(float_input(call, 1, 22)),
        mode(call.opset < 20 ? choice(call.node, "mode", {"bilinear", "nearest", "bicubic"})
                             : choice(call.node, "mode", {"linear", "nearest", "cubic"})),
        padding(choice(call.node, "padding_mode")),
        aligns_corners(flag_of(call.node, "align_corners")),
        clamps_coordinate(padding == kBorder && call.reads(kBorderClampsCoordinate)) {
    const Tensor& x = call.input(0);
    if (x.type() != ElementType::kBool) require_number(x, "X");
    if (x.type_info().is_float()) float_input(call, 0, 22);
    OPDIFF_REQUIRE(x.rank() == 4 || (call.opset >= 20 && x.rank() >= 3),
                   "X must have rank 4, or from opset 20 rank 3 or more, but has shape {}",
                   to_text(x.shape()));
    OPDIFF_REQUIRE(grid.rank() == x.rank() && grid.shape()[0] == x.shape()[0] &&
                       grid.shape().back() == x.rank() - 2,
                   "grid has shape {}, which does not fit X, of shape {}", to_text(grid.shape()),
                   to_text(x.shape()));
    lengths.assign(x.shape().begin() + 2, x.shape().end());
    plane = element_count(lengths);
    OPDIFF_REQUIRE(plane > 0, "X has shape {}, and so no pixel to sample", to_text(x.shape()));
    // A point has up to 4 taps on each axis, and they are all listed.
    if (mode != kNearest) element_count(Shape(lengths.size(), mode == kCubic ? 4 : 2));
    channels = x.shape()[1];
    const Shape places(grid.shape().begin() + 1, grid.shape().end() - 1);
    points = element_count(places);
    Shape shape{x.shape()[0], channels};
    append(shape, places);
    forms = {Tensor::placeholder(x.type(), shape)};
    groups = shape[0] * points;
  }

  template <class A>
  void compute(A& a, int64_t point) const {
    using Number = typename A::Number;
    if (mode == kNearest) return copy_nearest(a, point);
    SampleTaps<Number> taps{{0, a.number(1)}};
    bool is_known = true;
    for (size_t axis = 0; axis < lengths.size() && is_known; ++axis) {
      const Number x = coordinate(a, point, axis);
      is_known = is_located(a.range(x));
      if (!is_known) break;
      SampleTaps<Number> along = taps_around(a, x, mode == kCubic);
      for (auto& tap : along) tap.index = padded(tap.index, lengths[axis]);
      taps = cross_taps(a, taps, along, lengths[axis]);
    }
    // A cubic weight is a polynomial with large terms that cancel.
    const double weight_error = mode == kCubic ? 64 : 4;
    for (int64_t c = 0; c < channels; ++c) {
      a.output(0, result_at(point, c), [&] {
        return is_known ? interpolate(a, taps, plane_at(point, c), weight_error)
                        : unknown_number(a);
      });
    }
  }

 private:
  [[nodiscard]] int64_t plane_at(int64_t point, int64_t channel) const {
    return (point / points * channels + channel) * plane;
  }
  [[nodiscard]] int64_t result_at(int64_t point, int64_t channel) const {
    return (point / points * channels + channel) * points + point % points;
  }
  // The grid lists a point's coordinates from the last axis to the first.
  [[nodiscard]] int64_t grid_at(int64_t point, size_t axis) const {
    return (point + 1) * std::ssize(lengths) - 1 - static_cast<int64_t>(axis);
  }
  [[nodiscard]] int64_t span_of(size_t axis) const {
    return lengths[axis] - (aligns_corners ? 1 : 0);
  }

  // The index that the padding reads, or −1.
  [[nodiscard]] int64_t padded(int64_t index, int64_t length) const {
    if (index >= 0 && index < length) return index;
    if (padding == kZeros) return -1;
    if (padding == kBorder || length == 1) return std::clamp<int64_t>(index, 0, length - 1);
    const int64_t period = 2 * (aligns_corners ? length - 1 : length);
    const int64_t phase = (index % period + period) % period;
    return phase < length ? phase : period - phase - (aligns_corners ? 0 : 1);
  }

  // The point's position in pixels. One far outside is moved to a near one that reads the same.
  template <class A, class Number = typename A::Number>
  [[nodiscard]] Number coordinate(const A& a, int64_t point, size_t axis) const {
    Number given = a.input(1, grid_at(point, axis));
    const double nominal = a.nominal(given);
    if (!std::isfinite(nominal)) return unknown_number(a);
    if (padding == kReflection) given = given + (std::fmod(nominal, 4) - nominal);
    given = a.clamp(given, -16, 16);
    const auto length = static_cast<double>(lengths[axis]);
    Number x = 0.5 * (static_cast<double>(span_of(axis)) * given + (length - 1));
    if constexpr (A::kBounds) {
      // Reflecting a coordinate rounds it too.
      const double size = padding == kReflection ? 2 * std::abs(nominal) + 1 : given.magnitude();
      x.radius += 2 * a.model.geometry * ((size + 1) * length + 1);
    }
    const double margin = aligns_corners ? 0 : 0.5;
    if (clamps_coordinate && (a.nominal(x) < -margin || a.nominal(x) > length - 1 + margin))
      return a.clamp(x, 0, length - 1);
    return x;
  }

  // Rounds the exact coordinate, with ties to even. `near` holds it.
  [[nodiscard]] int64_t nearest_index(int64_t point, size_t axis, Interval near) const {
    if (std::nearbyint(near.low) == std::nearbyint(near.high)) return std::llrint(near.low);
    const double given = grid.real_at(grid_at(point, axis));
    const Rational reduced = padding == kReflection ? std::fmod(given, 4) : given;
    const Rational x = (reduced * span_of(axis) + (lengths[axis] - 1)) / 2;
    const int64_t below = floor_of(x).get_si();
    const int side = cmp(Rational(x - below), Rational(1, 2));
    return side > 0 || (side == 0 && below % 2 != 0) ? below + 1 : below;
  }

  // Copies bits. Where a coordinate is near a tie, a backend may take either pixel.
  template <class A>
  void copy_nearest(A& a, int64_t point) const {
    if constexpr (!std::is_same_v<A, Definition>) {
      SampleTaps<Ball> nominal{{0, {1}}};
      SampleTaps<Ball> candidates = nominal;
      bool is_known = true;
      for (size_t axis = 0; axis < lengths.size(); ++axis) {
        const int64_t length = lengths[axis];
        const Interval x = coordinate(a, point, axis).range();
        if (!std::isfinite(grid.real_at(grid_at(point, axis)))) nominal[0].index = -1;
        const Interval near = x.bounded() ? x : Interval{-0x1p40, 0x1p40};
        if (nominal[0].index >= 0)
          nominal = cross_taps(a, nominal,
                               {{padded(nearest_index(point, axis, near), length), {1}}}, length);
        is_known = is_known && is_located(x) && candidates.size() < 256;
        if (!A::kBounds || !is_known) continue;
        SampleTaps<Ball> along;
        for (int64_t i = std::llrint(x.low); i <= std::llrint(x.high); ++i)
          along.push_back({padded(i, length), {1}});
        candidates = cross_taps(a, candidates, along, length);
      }
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t at = result_at(point, c);
        if (nominal[0].index >= 0) a.copy(0, at, 0, plane_at(point, c) + nominal[0].index);
        if constexpr (A::kBounds) {
          if (!is_known) a.also_allow(0, at, Interval::unbounded());
          for (const auto& tap : candidates)
            a.also_allow(
                0, at,
                tap.index < 0 ? Interval{} : a.input(0, plane_at(point, c) + tap.index).range());
        }
      }
    }
  }
};

// Each group is one point of the grid.
struct AffineGrid : Formula {
  Shape places;  // the samples, and then the spatial axes
  bool aligns_corners;

  explicit AffineGrid(const Invocation& call)
      : places(call.list_input(1)), aligns_corners(flag_of(call.node, "align_corners")) {
    const Tensor& theta = float_input(call, 0);
    OPDIFF_REQUIRE(places.size() == 4 || places.size() == 5,
                   "size must have 4 or 5 entries, but is {}", to_text(places));
    places.erase(places.begin() + 1);
    const int64_t axes = std::ssize(places) - 1;
    const Shape matrices{places[0], axes, axes + 1};
    OPDIFF_REQUIRE(theta.shape() == matrices, "theta must have shape {}, but has shape {}",
                   to_text(matrices), to_text(theta.shape()));
    groups = element_count(places);
    Shape shape = places;
    shape.push_back(axes);
    forms = {Tensor::placeholder(theta.type(), shape)};
  }

  template <class A>
  void compute(A& a, int64_t point) const {
    const Ints index = unflatten(point, places);
    const int64_t axes = std::ssize(places) - 1;
    // Over a common divisor the sum is exact, so that zeros and ties are decided at once.
    double divisor = 1;
    for (int64_t axis = 1; axis <= axes; ++axis) divisor *= span_of(axis);
    for (int64_t row = 0; row < axes; ++row) {
      a.output(0, point * axes + row, [&] {
        const int64_t first = (index[0] * axes + row) * (axes + 1);
        auto sum = a.sum();
        double error = 0;
        for (int64_t column = 0; column < axes; ++column) {
          const int64_t axis = axes - column;
          const int64_t offset = 2 * index[axis] + 1 - places[axis];
          const auto weight = a.input(0, first + column);
          sum.add(static_cast<double>(offset) * (divisor / span_of(axis)) * weight);
          if constexpr (A::kBounds) {
            // A position may come from adding a rounded step again and again. A lone pixel is both
            // corners at once, and so may lie anywhere between them.
            const double moved = (4 + static_cast<double>(index[axis])) * a.model.geometry;
            error += (moved + (aligns_corners && places[axis] == 1 ? 1 : 0)) * weight.magnitude();
          }
        }
        sum.add(divisor * a.input(0, first + axes));
        auto y = a.summed(sum, 2) / divisor;
        if constexpr (A::kBounds) y.radius += error;
        return y;
      });
    }
  }

 private:
  [[nodiscard]] double span_of(int64_t axis) const {
    return static_cast<double>(std::max<int64_t>(places[axis] - (aligns_corners ? 1 : 0), 1));
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators grid_operators() {
  using namespace formula;
  using enum OperandRole;
  const AttributeRule aligns{.name = "align_corners", .default_value = 0};
  return {
      computed_by<GridSample>(
          {.op_type = "GridSample",
           .since = 16,
           .family = "sample",
           .kind = OperatorKind::kSumOfProducts,
           .inputs = {{"X", kData}, {"grid", kData}},
           .attributes = {aligns,
                          {.name = "mode",
                           .choices = {"linear", "nearest", "cubic", "bilinear", "bicubic"}},
                          {.name = "padding_mode", .choices = {"zeros", "border", "reflection"}}},
           .readings = {&kBorderClampsCoordinate}}),
      computed_by<AffineGrid>({.op_type = "AffineGrid",
                               .since = 20,
                               .family = "sample",
                               .kind = OperatorKind::kSumOfProducts,
                               .inputs = {{"theta", kData}, {"size", kSetting}},
                               .attributes = {aligns}})};
}

}  // namespace opdiff
