#include "bench/live.h"

#include <algorithm>
#include <cmath>

namespace opdiff {
namespace {

constexpr int kLeastPairs = 6;
constexpr int kMostPairs = 60;

bool is_settled(const Ratio& steady, double threshold) {
  return steady.high < 1 + threshold ||
         (steady.change == Change::kWorse && steady.low > 1 + threshold / 2);
}

}  // namespace

void take_pairs(Contrast& contrast, const PairTimer& time_pair, const Criteria& criteria,
                Seconds budget, const std::function<bool(const Contrast&)>& is_enough) {
  std::map<Metric, std::vector<double>> paired;
  const Clock::time_point start = Clock::now();
  for (int pairs = 1; pairs <= kMostPairs; ++pairs) {
    const std::vector<ProcessTiming> pair = time_pair(pairs);
    contrast.before.processes.push_back(pair[0].figures);
    contrast.after.processes.push_back(pair[1].figures);
    for (const Metric metric : kMetrics) {
      paired[metric].push_back(paired_logarithm(pair[0], pair[1], metric));
      contrast.ratios.insert_or_assign(metric,
                                       Ratio::of(metric, median(contrast.before.values(metric)),
                                                 median(contrast.after.values(metric)),
                                                 Estimate::trimmed_mean(paired[metric]), criteria));
    }
    const bool has_time = (Clock::now() - start) * (pairs + 1) < budget * pairs;
    if (pairs >= kLeastPairs && (!has_time || is_enough(contrast))) return;
  }
}

void contrast_live(Contrast& contrast, const PairTimer& time_pair, const Criteria& criteria,
                   Seconds budget) {
  take_pairs(contrast, time_pair, criteria, budget, [&](const Contrast& so_far) {
    return is_settled(so_far.ratios.at(Metric::kMedian), criteria.threshold);
  });
  std::vector<Metric> suspects;
  for (const auto& [metric, ratio] : contrast.ratios) {
    if (ratio.change == Change::kWorse) suspects.push_back(metric);
  }
  if (suspects.empty()) return;
  Contrast again;
  take_pairs(again, time_pair, {criteria.threshold, static_cast<int>(suspects.size())}, budget,
             [&](const Contrast& so_far) {
               return std::ranges::any_of(suspects, [&](Metric metric) {
                 const Ratio& ratio = so_far.ratios.at(metric);
                 return ratio.change == Change::kWorse && is_settled(ratio, criteria.threshold);
               });
             });
  contrast.rerun = true;
  for (const Metric metric : suspects) {
    if (again.ratios.at(metric).change != Change::kWorse)
      contrast.ratios.at(metric).change = Change::kUnconfirmed;
  }
}

}  // namespace opdiff
