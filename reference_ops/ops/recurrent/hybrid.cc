#include "reference_ops/ops/recurrent/hybrid.h"

#include "reference_ops/numerics/decide.h"

namespace opdiff {
namespace {

double nearest_int8(double value) { return std::clamp(std::round(value), -128.0, 127.0); }

Int8Row symmetric(std::vector<double> row, float reach) {
  const float inverse = 127 / reach;
  for (double& value : row)
    value = std::clamp(std::round(static_cast<float>(value) * inverse), -127.0F, 127.0F);
  return {std::move(row), reach / 127};
}

Int8Row asymmetric(std::vector<double> row, double low, double high) {
  const double step = (high - low) / 255;
  // The end that loses fewer digits gives the zero point.
  const bool from_low = 128 + std::abs(low / step) < 127 + std::abs(high / step);
  const double zero = nearest_int8(from_low ? -128 - low / step : 127 - high / step);
  const auto scale = static_cast<float>(step);
  const float inverse = 1 / scale;
  for (double& value : row)
    value = nearest_int8(static_cast<float>(zero) + static_cast<float>(value) * inverse) - zero;
  return {std::move(row), scale};
}

void quantize_points(std::span<Interval> row, RowQuantization how) {
  std::vector<double> values;
  for (const Interval& range : row) {
    const std::optional<double> value = decide(range, info(ElementType::kFloat32));
    if (!value) return std::fill(row.begin(), row.end(), Interval::unbounded());
    values.push_back(*value);
  }
  std::ranges::transform(through_int8(values, how), row.begin(), Interval::point);
}

void quantize_ranges(std::span<Interval> row, RowQuantization how, const ErrorModel& model) {
  Interval low;
  Interval high;
  for (const Interval& range : row) {
    if (!range.bounded()) return std::fill(row.begin(), row.end(), Interval::unbounded());
    low = {std::min(low.low, range.low), std::min(low.high, range.high)};
    high = {std::max(high.low, range.low), std::max(high.high, range.high)};
  }
  const bool is_symmetric = how == RowQuantization::kSymmetric;
  const Interval span = is_symmetric
                            ? Interval{std::max(high.low, -low.high), std::max(high.high, -low.low)}
                            : high - low;
  if (span.low <= 0) {  // nothing is known of the step, but that it is minute
    for (Interval& range : row) range = widen(range, span.high);
    return;
  }
  const Interval scale = model.store(span / Interval::point(is_symmetric ? 127 : 255), 2);
  const auto rounded = [&](Interval steps) {
    return map_ends(widen(steps, 4 * model.storage * (steps.magnitude() + 128)), nearest_int8);
  };
  const Interval zero = is_symmetric ? Interval{} : rounded(Interval::point(-128) - low / scale);
  for (Interval& range : row) {
    const auto with_zero_point = [&](double z) {
      return (rounded(range / scale + Interval::point(z)) - Interval::point(z)) * scale;
    };
    range = hull(with_zero_point(zero.low), with_zero_point(zero.high));
  }
}

}  // namespace

Int8Row quantize_row(std::vector<double> row, RowQuantization how) {
  if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); }))
    return {std::vector<double>(row.size()), NAN};
  const double low = std::min(0.0, std::ranges::min(row));
  const double high = std::max(0.0, std::ranges::max(row));
  if (low == high) return {std::move(row), 1};
  return how == RowQuantization::kSymmetric
             ? symmetric(std::move(row), static_cast<float>(std::max(high, -low)))
             : asymmetric(std::move(row), low, high);
}

std::vector<double> through_int8(std::vector<double> row, RowQuantization how) {
  if (how == RowQuantization::kNone || row.empty()) return row;
  Int8Row quantized = quantize_row(std::move(row), how);
  for (double& value : quantized.steps) value *= quantized.scale;
  return std::move(quantized.steps);
}

Intervals through_int8(Intervals rows, int64_t width, RowQuantization how,
                       const ErrorModel& model) {
  if (how == RowQuantization::kNone || width == 0) return rows;
  for (size_t first = 0; first < rows.size(); first += width) {
    const auto row = std::span(rows).subspan(first, width);
    model.storage == 0 ? quantize_points(row, how) : quantize_ranges(row, how, model);
  }
  return rows;
}

}  // namespace opdiff
