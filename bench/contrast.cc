#include "bench/contrast.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Allocators take memory in steps of about this.
constexpr double kLeastMemoryChange = 1 << 20;
constexpr size_t kRunsThatShowDrift = 3;
// Drift has heavier tails than a normal distribution.
constexpr double kDriftFreedom = 8;

// For each metric, against the median's drift. A busy neighbour moves the tail most.
constexpr std::array<double, kMetrics.size()> kDriftFactors{2, 1.5, 1, 5, 0};

using Runs = std::span<const Measurement>;

// Of the logarithm, in each run that has the metric.
std::vector<Estimate> levels_of(Runs runs, Metric metric) {
  std::vector<Estimate> levels;
  for (const Measurement& run : runs) {
    const std::vector<double> values = run.values(metric);
    if (!values.empty() && !run.is_flagged())
      levels.push_back(Estimate::trimmed_mean(logarithms(values)));
  }
  return levels;
}

// The processes of one run share the machine's mood, so their spread is not enough. Several runs
// show how far that drifts; with fewer, the assumed drift is added.
Estimate level_of(const std::vector<Estimate>& runs, double drift, bool shows_drift) {
  std::vector<double> values;
  double within = 0;
  for (const Estimate& run : runs) {
    values.push_back(run.value);
    within += std::isfinite(run.variance) ? run.variance : drift * drift;
  }
  if (shows_drift) return Estimate::mean(values);
  const auto count = static_cast<double>(runs.size());
  return {Estimate::mean(values).value, (within / count + drift * drift) / count, kDriftFreedom};
}

std::optional<Estimate> shift_between(Runs before, Runs after, Metric metric, double drift,
                                      bool trusts_spread) {
  const std::vector<Estimate> old_levels = levels_of(before, metric);
  const std::vector<Estimate> new_levels = levels_of(after, metric);
  if (old_levels.empty() || new_levels.empty()) return std::nullopt;
  const bool shows_drift =
      trusts_spread && std::min(old_levels.size(), new_levels.size()) >= kRunsThatShowDrift;
  drift *= kDriftFactors.at(static_cast<size_t>(metric));
  return difference(level_of(old_levels, drift, shows_drift),
                    level_of(new_levels, drift, shows_drift));
}

Ratio ratio_after(Runs before, Metric metric, const Estimate& shift, const Criteria& criteria) {
  const double old_value = std::exp(level_of(levels_of(before, metric), 0, false).value);
  return Ratio::of(metric, old_value, old_value * std::exp(shift.value), shift, criteria);
}

// The latest outcome stands for all, so that a mended target counts again.
Measurement pooled(const std::vector<Measurement>& runs) {
  Measurement all = runs.back();
  for (size_t k = 0; k + 1 < runs.size(); ++k) append(all.processes, runs[k].processes);
  return all;
}

// Binary segmentation: the clearest step first, and then those on either side of it.
void add_steps(Runs series, size_t offset, Metric metric, const Criteria& criteria,
               std::map<size_t, Ratio>& steps) {
  std::optional<std::pair<size_t, Estimate>> clearest;
  const auto clarity = [](const Estimate& shift) {
    return shift.value * shift.value / (shift.variance + 1e-12);
  };
  for (size_t at = 1; at < series.size(); ++at) {
    if (series[at].is_flagged()) continue;
    const auto shift =
        shift_between(series.first(at), series.subspan(at), metric, criteria.drift, false);
    if (shift && (!clearest || clarity(*shift) > clarity(clearest->second)))
      clearest = {at, *shift};
  }
  if (!clearest) return;
  const size_t at = clearest->first;
  const Ratio step = ratio_after(series.first(at), metric, clearest->second, criteria);
  if (step.change != Change::kWorse && step.change != Change::kBetter) return;
  steps.emplace(offset + at, step);
  add_steps(series.first(at), offset, metric, criteria, steps);
  add_steps(series.subspan(at), offset + at, metric, criteria, steps);
}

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
    if (const auto shift = shift_between(before, after, metric, criteria.drift, true))
      contrast.ratios.emplace(metric, ratio_after(before, metric, *shift, criteria));
  }
  return contrast;
}

std::map<size_t, Ratio> find_steps(const std::vector<Measurement>& series, Metric metric,
                                   Criteria criteria) {
  criteria.family *= std::max(1, static_cast<int>(series.size()) - 1);
  std::map<size_t, Ratio> steps;
  add_steps(series, 0, metric, criteria, steps);
  // Each is told against the level just before it.
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const size_t from = step == steps.begin() ? 0 : std::prev(step)->first;
    const size_t to = std::next(step) == steps.end() ? series.size() : std::next(step)->first;
    const Runs before = Runs(series).subspan(from, step->first - from);
    if (const auto shift =
            shift_between(before, Runs(series).subspan(step->first, to - step->first), metric,
                          criteria.drift, false))
      step->second = ratio_after(before, metric, *shift, criteria);
  }
  return steps;
}

}  // namespace opdiff
