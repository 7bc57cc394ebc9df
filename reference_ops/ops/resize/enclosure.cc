#include "reference_ops/ops/resize/enclosure.h"

#include "reference_ops/ops/resize/filter.h"
#include "reference_ops/ops/resize/readings.h"

namespace opdiff {
namespace {

constexpr double kFixedPointWeightError = 0x1p-9;

// The taps of one output sample; docs/numerics.md derives the two errors.
struct Filter {
  std::vector<std::pair<int64_t, double>> taps;
  double shift_error = 0;   // of each weight, from the coordinate's error; these sum to zero
  double weight_error = 0;  // of each weight, from evaluating it
  double sum_error = 0;     // relative, from normalising
};

double evaluation_error(const ResizeParameters& resize, const ResizeAxis& axis,
                        const InterpolationErrors& errors) {
  const ErrorModel& model = errors.model;
  double roundings = resize.mode == ResizeMode::kCubic ? 16 + 64 * std::abs(resize.cubic_a) : 4;
  if (axis.copies()) roundings /= 8;  // whole distances leave only cubic_coeff_a to round
  return roundings * (model.geometry + DBL_EPSILON) +
         (model.storage > model.geometry ? model.storage : 0) +
         (errors.fixed_point ? kFixedPointWeightError : 0);
}

int64_t tap_index(int64_t i, int64_t length, const Readings& readings) {
  const int64_t last = length - 1;
  if (readings.has(kOutsideTapsWrap)) return (i % length + length) % length;
  if (readings.has(kOutsideTapsMirror) && last > 0)
    return last - std::abs(std::abs(i) % (2 * last) - last);
  return std::clamp<int64_t>(i, 0, last);
}

Filter make_filter(const ResizeParameters& resize, const ResizeAxis& axis, int64_t j,
                   const InterpolationErrors& errors) {
  const auto last = static_cast<double>(axis.in - 1);
  // A crop's coordinate is of no use outside the input, and may be huge there.
  double x = axis.coordinate(j).get_d();
  if (axis.crops || errors.readings.has(kCoordinatesClamped)) x = std::clamp(x, 0.0, last);
  const double shift =
      axis.copies() ? 0 : axis.coordinate_error(j, errors.model.geometry + DBL_EPSILON);
  const double scale = axis.filter_scale.get_d();
  const double reach = filter_support(resize) / scale + std::min(shift, 1.0);

  Filter filter;
  double total = 0;
  for (auto i = static_cast<int64_t>(std::ceil(x - reach)); static_cast<double>(i) <= x + reach;
       ++i) {
    const int64_t index = tap_index(i, axis.in, errors.readings);
    if (index != i && resize.exclude_outside) continue;
    const double weight = filter_weight(resize, std::abs(static_cast<double>(i) - x) * scale);
    total += weight;
    const bool zero = index != i && errors.readings.has(kOutsideTapsAreZero);
    filter.taps.emplace_back(index, zero ? 0 : weight);
  }
  const double steepest = resize.mode == ResizeMode::kCubic ? 1.5 + std::abs(resize.cubic_a) : 1;
  const double shift_error = steepest * scale * shift;
  const double weight_error = evaluation_error(resize, axis, errors);
  const auto count = static_cast<double>(filter.taps.size());
  const double least_total = std::abs(total) - count * (shift_error + weight_error);
  const double factor = least_total > 0 && shift < 1 ? 1 / least_total : HUGE_VAL;

  double weight_sum = 0;
  for (auto& tap : filter.taps) weight_sum += std::abs(tap.second /= total);
  filter.shift_error = shift_error * factor;
  filter.weight_error = weight_error * factor + (count + 4) * DBL_EPSILON * weight_sum;
  const bool normalises = resize.exclude_outside || resize.antialias || errors.model.geometry == 0;
  filter.sum_error = normalises ? count * filter.weight_error : 0;
  return filter;
}

Interval apply(const Filter& filter, const Interval* values, int64_t stride) {
  double y = 0;
  for (const auto& [index, weight] : filter.taps) y += weight * values[index * stride].middle();
  double error = filter.sum_error * std::abs(y);
  bool all_zero = true;
  for (const auto& [index, weight] : filter.taps) {
    const Interval value = values[index * stride];
    const double radius = value.radius();
    error += std::abs(weight) * radius * (1 + filter.sum_error) +
             filter.shift_error * (std::abs(value.middle() - y) + 2 * radius) +
             filter.weight_error * value.magnitude();
    all_zero = all_zero && value.is_zero();
  }
  if (!all_zero) error += DBL_MIN;
  return outward(y - error, y + error);
}

Intervals resample(const Intervals& values, const AroundAxis& around,
                   const std::vector<Filter>& filters) {
  Intervals result;
  result.reserve(around.outer * filters.size() * around.inner);
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    const Interval* block = &values[outer * around.length * around.inner];
    for (const Filter& filter : filters) {
      for (int64_t inner = 0; inner < around.inner; ++inner) {
        result.push_back(apply(filter, block + inner, around.inner));
      }
    }
  }
  return result;
}

// A backend may sum the taps of all axes at once.
double summed_terms(const ResizeGeometry& geometry) {
  double terms = 1;
  for (const ResizeAxis& axis : geometry.axes) {
    if (axis.copies()) continue;
    terms *= std::ceil(2 * filter_support(geometry.parameters) / axis.filter_scale.get_d());
  }
  return terms + 2 * static_cast<double>(geometry.axes.size());
}

}  // namespace

Ints resampling_order(const ResizeGeometry& geometry) {
  Ints order = iota(std::ssize(geometry.axes));
  std::stable_partition(order.begin(), order.end(), [&](int64_t axis) {
    return geometry.axes[axis].out < geometry.axes[axis].in;
  });
  return order;
}

Intervals enclose_interpolation(const ResizeGeometry& geometry, Intervals values,
                                const InterpolationErrors& errors) {
  if (element_count(geometry.output_shape) == 0) return {};
  const double term_error = errors.model.sum_error(summed_terms(geometry));
  for (Interval& value : values) value = widen(value, term_error * value.magnitude());

  Shape shape;
  for (const ResizeAxis& axis : geometry.axes) shape.push_back(axis.in);
  // A backend's cubic or coarse weights at whole distances need not come out as exactly 0 and 1.
  const bool noisy_copies =
      (errors.model.geometry > 0 && geometry.parameters.mode == ResizeMode::kCubic) ||
      (errors.fixed_point && errors.fixed_point->is_float());
  for (const int64_t position : resampling_order(geometry)) {
    const ResizeAxis& axis = geometry.axes[position];
    if (axis.copies() && (!noisy_copies || axis.in == 1)) continue;
    std::vector<Filter> filters;
    for (int64_t j = 0; j < axis.out; ++j) {
      filters.push_back(make_filter(geometry.parameters, axis, j, errors));
    }
    values = resample(values, AroundAxis(shape, position), filters);
    shape[position] = axis.out;
    if (!errors.fixed_point || errors.fixed_point->is_float()) continue;
    const auto saturate = [&](double v) { return errors.fixed_point->round(v); };
    for (Interval& value : values) value = hull(widen(value, 0.5), map_ends(value, saturate));
  }
  return values;
}

}  // namespace opdiff
