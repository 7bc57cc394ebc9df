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
// The same for ratios to a control. Only the median is paired turn by turn, so the others keep much
// of their noise.
constexpr std::array<double, kMetrics.size()> kControlDriftFactors{24, 12, 1, 40, 0};

using Runs = std::span<const Measurement>;

// A metric as it was measured, or as a ratio to one control.
struct Quantity {
  Metric metric;
  std::string control{};

  [[nodiscard]] bool is_relative() const { return !control.empty(); }
  [[nodiscard]] double drift(const Criteria& criteria) const {
    const auto place = static_cast<size_t>(metric);
    return is_relative() ? criteria.control_drift * kControlDriftFactors.at(place)
                         : criteria.drift * kDriftFactors.at(place);
  }
};

// Estimates the quantity's logarithm in each run that has it.
std::vector<Estimate> levels_of(Runs runs, const Quantity& quantity) {
  std::vector<Estimate> levels;
  for (const Measurement& run : runs) {
    if (quantity.is_relative() && run.control != quantity.control) continue;
    const std::vector<double> values = run.values(quantity.metric, quantity.is_relative());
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

Ratio ratio_between(const Estimate& before, const Estimate& after, const Quantity& quantity,
                    const Criteria& criteria) {
  Ratio ratio = Ratio::of(quantity.metric, std::exp(before.value), std::exp(after.value),
                          difference(before, after), criteria);
  ratio.is_relative = quantity.is_relative();
  return ratio;
}

// The ratio to the latest control that both sides have, or else the metric itself.
Quantity shared_quantity(Runs before, Runs after, Metric metric) {
  for (size_t k = after.size(); k-- > 0;) {
    Quantity quantity{metric, after[k].control};
    if (quantity.is_relative() && !levels_of(before, quantity).empty() &&
        !levels_of(after, quantity).empty())
      return quantity;
  }
  return {metric};
}

// Only the latest outcome counts, so that a target is compared again once it has been fixed.
Measurement pooled(const std::vector<Measurement>& runs, const std::string& shared_control) {
  Measurement all = runs.back();
  if (all.is_flagged()) return all;
  for (size_t k = 0; k + 1 < runs.size(); ++k) append(all.processes, runs[k].processes);
  if (shared_control.empty()) return all;
  all.control = shared_control;
  all.to_control.clear();
  for (const Measurement& run : runs) {
    if (run.control != shared_control) continue;
    append(all.to_control, run.to_control);
    all.layers = run.layers;
  }
  return all;
}

// One quantity of a series, stored as prefix sums over its runs.
class SeriesLevels {
 public:
  SeriesLevels(Runs series, const Quantity& quantity, const Criteria& criteria)
      : quantity_(quantity), criteria_(criteria), drift_(quantity.drift(criteria)) {
    for (size_t k = 0; k < series.size(); ++k) {
      sums_.push_back(sums_.back());
      sums_.back().add(levels_of(series.subspan(k, 1), quantity), drift_);
    }
  }

  // Each step is reported relative to the level just before it.
  [[nodiscard]] std::map<size_t, Ratio> steps() const {
    const size_t size = sums_.size() - 1;
    std::set<size_t> places;
    add_steps(0, size, places);
    std::map<size_t, Ratio> found;
    for (auto at = places.begin(); at != places.end(); ++at) {
      const size_t from = at == places.begin() ? 0 : *std::prev(at);
      const size_t to = std::next(at) == places.end() ? size : *std::next(at);
      found.emplace(*at, step(from, *at, to));
    }
    return found;
  }

 private:
  // Compares the runs from `at` up to `to` with those from `from` up to `at`.
  [[nodiscard]] Ratio step(size_t from, size_t at, size_t to) const {
    return ratio_between(level(from, at), level(at, to), quantity_, criteria_);
  }

  // Binary segmentation: the clearest step first, and then those on either side of it.
  void add_steps(size_t from, size_t to, std::set<size_t>& places) const {
    std::optional<size_t> clearest;
    double most = -1;
    for (size_t at = from + 1; at < to; ++at) {
      // A step lies at a run that has the quantity, and after another such run.
      if (sums_[at].count == sums_[at + 1].count || sums_[from].count == sums_[at].count) continue;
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

  [[nodiscard]] Estimate level(size_t from, size_t to) const {
    return sums_[to].without(sums_[from]).level(drift_);
  }

  Quantity quantity_;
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
  const std::string control = shared_quantity(before, after, Metric::kMedian).control;
  Contrast contrast{pooled(before, control), pooled(after, control)};
  if (contrast.before.is_flagged() || contrast.after.is_flagged()) return contrast;
  for (const Metric metric : kMetrics) {
    const Quantity quantity = shared_quantity(before, after, metric);
    const std::vector<Estimate> old_levels = levels_of(before, quantity);
    const std::vector<Estimate> new_levels = levels_of(after, quantity);
    const size_t fewest = std::min(old_levels.size(), new_levels.size());
    if (fewest == 0) continue;
    const double drift = quantity.drift(criteria);
    const bool shows_drift = fewest >= kRunsThatShowDrift;
    contrast.ratios.emplace(
        metric, ratio_between(level_of(old_levels, drift, shows_drift),
                              level_of(new_levels, drift, shows_drift), quantity, criteria));
  }
  return contrast;
}

std::map<size_t, Ratio> find_steps(const std::vector<Measurement>& series, Metric metric,
                                   Criteria criteria) {
  criteria.family *= std::max(1, static_cast<int>(series.size()) - 1);
  std::map<size_t, Ratio> steps = SeriesLevels(series, {metric}, criteria).steps();
  std::map<std::string, std::pair<size_t, size_t>> spans;  // each control's first and last run
  for (size_t k = 0; k < series.size(); ++k) {
    if (!series[k].values(metric, true).empty())
      spans.try_emplace(series[k].control, k, k).first->second.second = k;
  }
  for (const auto& entry : spans)
    steps.erase(steps.upper_bound(entry.second.first), steps.upper_bound(entry.second.second));
  for (const auto& entry : spans) {
    for (const auto& [at, step] : SeriesLevels(series, {metric, entry.first}, criteria).steps())
      steps.insert_or_assign(at, step);
  }
  return steps;
}

}  // namespace opdiff
