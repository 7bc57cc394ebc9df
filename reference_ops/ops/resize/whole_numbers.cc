#include "reference_ops/ops/resize/whole_numbers.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/ops/resize/filter.h"

namespace opdiff {
namespace {

__extension__ using Int128 = __int128;

// Output j lies at (slope · j + offset) / unit.
struct WholeAxis {
  int64_t slope;
  int64_t offset;
  int64_t unit;

  static std::optional<WholeAxis> of(const ResizeAxis& axis) {
    const mpz_class unit = lcm(axis.slope.get_den(), axis.offset.get_den());
    const mpz_class slope = axis.slope.get_num() * (unit / axis.slope.get_den());
    const mpz_class offset = axis.offset.get_num() * (unit / axis.offset.get_den());
    const bool fits = abs(slope) * axis.out + abs(offset) + unit * (axis.in + 1) < int64_t{1} << 58;
    if (!fits || !axis.rounded.empty()) return std::nullopt;
    return WholeAxis{slope.get_si(), offset.get_si(), unit.get_si()};
  }
};

int64_t floor_quotient(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// filter_weight at the distance t / unit, times a factor that is the same for every t.
struct WholeFilter {
  bool cubic;
  Int128 a;
  Int128 one;  // cubic_coeff_a is a / one
  Int128 unit;

  Int128 operator()(Int128 t) const {
    if (t >= (cubic ? 2 : 1) * unit) return 0;
    if (!cubic) return unit - t;
    if (t <= unit)
      return ((a + 2 * one) * t - (a + 3 * one) * unit) * t * t + one * unit * unit * unit;
    return a * (((t - 5 * unit) * t + 8 * unit * unit) * t - 4 * unit * unit * unit);
  }
};

}  // namespace

std::optional<Ints> whole_nearest_picks(const ResizeAxis& axis) {
  const std::optional<WholeAxis> whole = WholeAxis::of(axis);
  if (!whole) return std::nullopt;
  const int64_t unit = whole->unit;
  // Every mode is a floor of the coordinate plus this, in halves of the unit.
  const int64_t addend = axis.nearest == NearestMode::kRoundPreferFloor  ? unit - 1
                         : axis.nearest == NearestMode::kRoundPreferCeil ? unit
                         : axis.nearest == NearestMode::kFloor           ? 0
                                                                         : 2 * unit - 1;
  Ints picks(axis.out);
  for (int64_t j = 0; j < axis.out; ++j) {
    picks[j] = std::clamp<int64_t>(
        floor_quotient(2 * (whole->slope * j + whole->offset) + addend, 2 * unit), 0, axis.in - 1);
  }
  return picks;
}

std::optional<WholeFilters> whole_filters(const ResizeParameters& resize, const ResizeAxis& axis) {
  if (axis.copies()) {
    const std::vector<double> ones(axis.out, 1);
    return WholeFilters{1, iota(axis.out), ones, ones, 1};
  }
  const std::optional<WholeAxis> whole = WholeAxis::of(axis);
  if (!whole) return std::nullopt;
  const bool cubic = resize.mode == ResizeMode::kCubic;
  const Rational a = cubic ? resize.cubic_a : 0;
  const mpz_class unit = whole->unit * axis.filter_scale.get_den();
  const mpz_class taps = ceil_of(2 * filter_support(resize) / axis.filter_scale);
  const mpz_class largest =
      64 * taps * (abs(a.get_num()) + a.get_den()) * (cubic ? mpz_class(unit * unit * unit) : unit);
  if (largest >= mpz_class(1) << 126 || unit * taps >= int64_t{1} << 58 ||
      taps * axis.out > kMaxElements || !a.get_num().fits_slong_p() || !a.get_den().fits_slong_p())
    return std::nullopt;

  const WholeFilter filter{cubic, a.get_num().get_si(), a.get_den().get_si(), unit.get_si()};
  const int64_t narrowing = axis.filter_scale.get_num().get_si();
  const int64_t reach = (filter_support(resize) * unit.get_si() - 1) / narrowing;
  WholeFilters filters{taps.get_si()};
  for (int64_t j = 0; j < axis.out; ++j) {
    const int64_t x = whole->slope * j + whole->offset;
    const int64_t first = -floor_quotient(reach - x, whole->unit);
    Int128 total = 0;
    double magnitudes = 0;
    for (int64_t i = first; i < first + filters.taps; ++i) {
      const int64_t index = std::clamp<int64_t>(i, 0, axis.in - 1);
      const Int128 weight = index != i && resize.exclude_outside
                                ? 0
                                : filter(Int128{std::abs(i * whole->unit - x)} * narrowing);
      total += weight;
      filters.indices.push_back(index);
      magnitudes += std::abs(filters.weights.emplace_back(static_cast<double>(weight)));
    }
    if (total <= 0) return std::nullopt;
    filters.divisors.push_back(static_cast<double>(total));
    filters.largest_sum = std::max(filters.largest_sum, magnitudes);
  }
  return filters;
}

}  // namespace opdiff
