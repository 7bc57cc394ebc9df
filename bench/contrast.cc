#include "bench/contrast.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Allocators take memory in steps of about this size, so smaller changes are noise.
constexpr double kLeastMemoryChange = 1 << 20;
constexpr size_t kRunsThatShowDrift = 3;
// Drift has heavier tails than a normal distribution.
constexpr double kDriftFreedom = 8;

// How far each metric drifts, relative to the median. Other load moves the tail most.
constexpr std::array<double, kMetrics.size()> kDriftFactors{2, 1.5, 1, 5, 0};

using Runs = std::span<const Measurement>;

// Estimates the metric's logarithm in each run that has the metric.
std::vector<Estimate> levels_of(Runs runs, Metric metric) {
  std::vector<Estimate> levels;
  for (const Measurement& run : runs) {
    const std::vector<double> values = run.values(metric);
    if (!values.empty() && !run.is_flagged())
      levels.push_back(Estimate::trimmed_mean(logarithms(values)));
  }
  return levels;
}

// The processes of one run share the machine's load at that time, so their spread understates the
// noise, and the assumed drift is added to it. Runs are kept as sums, so that a series can be split
// anywhere in constant time.
struct LevelSum {
  double count = 0;
  double values = 0;
  double variances = 0;

  void add(const std::vector<Estimate>& runs, double drift) {
    for (const Estimate& run : runs) {
      ++count;
      values += run.value;
      variances += std::isfinite(run.variance) ? run.variance : drift * drift;
    }
  }
  [[nodiscard]] LevelSum without(const LevelSum& part) const {
    return {count - part.count, values - part.values, variances - part.variances};
  }
  [[nodiscard]] Estimate level(double drift) const {
    return {values / count, (variances / count + drift * drift) / count, kDriftFreedom};
  }
};

// Several runs show how far the machine drifts, and then none has to be assumed.
Estimate level_of(const std::vector<Estimate>& runs, double drift, bool shows_drift) {
  std::vector<double> values;
  for (const Estimate& run : runs) values.push_back(run.value);
  LevelSum sum;
  sum.add(runs, drift);
  return shows_drift ? Estimate::mean(values) : sum.level(drift);
}

double drift_of(Metric metric, const Criteria& criteria) {
  return criteria.drift * kDriftFactors.at(static_cast<size_t>(metric));
}

Ratio ratio_between(const Estimate& before, const Estimate& after, Metric metric,
                    const Criteria& criteria) {
  return Ratio::of(metric, std::exp(before.value), std::exp(after.value), difference(before, after),
                   criteria);
}

// Only the latest outcome counts, so that a target is compared again once it has been fixed.
Measurement pooled(const std::vector<Measurement>& runs) {
  Measurement all = runs.back();
  for (size_t k = 0; k + 1 < runs.size(); ++k) append(all.processes, runs[k].processes);
  return all;
}

// One metric of a series, stored as prefix sums over its runs.
class SeriesLevels {
 public:
  SeriesLevels(Runs series, Metric metric, const Criteria& criteria)
      : series_(series), metric_(metric), criteria_(criteria), drift_(drift_of(metric, criteria)) {
    for (size_t k = 0; k < series.size(); ++k) {
      sums_.push_back(sums_.back());
      sums_.back().add(levels_of(series.subspan(k, 1), metric), drift_);
    }
  }

  // Compares the runs from `at` up to `to` with those from `from` up to `at`.
  [[nodiscard]] Ratio step(size_t from, size_t at, size_t to) const {
    return ratio_between(level(from, at), level(at, to), metric_, criteria_);
  }

  // Binary segmentation: the clearest step first, and then those on either side of it.
  void add_steps(size_t from, size_t to, std::set<size_t>& places) const {
    std::optional<size_t> clearest;
    double most = -1;
    for (size_t at = from + 1; at < to; ++at) {
      if (series_[at].is_flagged() || sums_[from].count == sums_[at].count ||
          sums_[at].count == sums_[to].count)
        continue;
      const Estimate shift = difference(level(from, at), level(at, to));
      const double clarity = shift.value * shift.value / (shift.variance + 1e-12);
      if (clarity <= most) continue;
      clearest = at;
      most = clarity;
    }
    if (!clearest) return;
    const Change change = step(from, *clearest, to).change;
    if (change != Change::kWorse && change != Change::kBetter) return;
    places.insert(*clearest);
    add_steps(from, *clearest, places);
    add_steps(*clearest, to, places);
  }

 private:
  [[nodiscard]] Estimate level(size_t from, size_t to) const {
    return sums_[to].without(sums_[from]).level(drift_);
  }

  Runs series_;
  Metric metric_;
  Criteria criteria_;
  double drift_;
  std::vector<LevelSum> sums_{LevelSum{}};
};

}  // namespace

Ratio Ratio::of(Metric metric, double old_value, double new_value, const Estimate& logarithm,
                const Criteria& criteria) {
  const double margin = logarithm.margin(criteria.family);
  const double limit = std::log1p(criteria.threshold);
  const double size = std::abs(logarithm.value);
  Change change = size + margin <= limit ? Change::kSame : Change::kUnclear;
  if (size > limit && size > margin)
    change = logarithm.value > 0 ? Change::kWorse : Change::kBetter;
  if (metric == Metric::kMemory && std::abs(new_value - old_value) < kLeastMemoryChange)
    change = Change::kSame;
  return {old_value,
          new_value,
          std::exp(logarithm.value),
          std::exp(logarithm.value - margin),
          std::exp(logarithm.value + margin),
          change};
}

bool Contrast::has(Change change) const {
  return std::ranges::any_of(ratios,
                             [&](const auto& entry) { return entry.second.change == change; });
}

Contrast contrast_stored(const std::vector<Measurement>& before,
                         const std::vector<Measurement>& after, const Criteria& criteria) {
  Contrast contrast{pooled(before), pooled(after)};
  if (contrast.before.is_flagged() || contrast.after.is_flagged()) return contrast;
  for (const Metric metric : kMetrics) {
    const std::vector<Estimate> old_levels = levels_of(before, metric);
    const std::vector<Estimate> new_levels = levels_of(after, metric);
    const size_t fewest = std::min(old_levels.size(), new_levels.size());
    if (fewest == 0) continue;
    const double drift = drift_of(metric, criteria);
    const bool shows_drift = fewest >= kRunsThatShowDrift;
    contrast.ratios.emplace(
        metric, ratio_between(level_of(old_levels, drift, shows_drift),
                              level_of(new_levels, drift, shows_drift), metric, criteria));
  }
  return contrast;
}

std::map<size_t, Ratio> find_steps(const std::vector<Measurement>& series, Metric metric,
                                   Criteria criteria) {
  criteria.family *= std::max(1, static_cast<int>(series.size()) - 1);
  const SeriesLevels levels(series, metric, criteria);
  std::set<size_t> places;
  levels.add_steps(0, series.size(), places);
  // Each step is reported relative to the level just before it.
  std::map<size_t, Ratio> steps;
  for (auto at = places.begin(); at != places.end(); ++at) {
    const size_t from = at == places.begin() ? 0 : *std::prev(at);
    const size_t to = std::next(at) == places.end() ? series.size() : *std::next(at);
    steps.emplace(*at, levels.step(from, *at, to));
  }
  return steps;
}

}  // namespace opdiff
