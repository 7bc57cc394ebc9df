#pragma once

#include <optional>

#include "bench/figures.h"
#include "bench/statistics.h"

namespace opdiff {

struct Criteria {
  double threshold = 0.05;
  int family = 1;            // how many ratios are looked at together
  double drift = 0;          // the standard deviation of a time from one stored run to the next
  double control_drift = 0;  // the same for a time's ratio to the control's
};

enum class Change { kSame, kUnclear, kBetter, kUnconfirmed, kWorse };
constexpr std::array<std::string_view, 5> kChangeNames{"same", "unclear", "better", "unconfirmed",
                                                       "worse"};
constexpr std::string_view name_of(Change change) {
  return kChangeNames.at(static_cast<size_t>(change));
}

// New over old, with its confidence interval.
struct Ratio {
  double old_value;
  double new_value;
  double ratio;
  double low;
  double high;
  Change change;
  bool is_relative = false;  // the two values are multiples of the control's time

  // `logarithm` estimates that of the ratio.
  static Ratio of(Metric metric, double old_value, double new_value, const Estimate& logarithm,
                  const Criteria& criteria);
};

// One case, before and after. It has no ratios if either side is flagged.
struct Contrast {
  Measurement before;
  Measurement after;
  std::map<Metric, Ratio> ratios{};
  bool rerun = false;

  [[nodiscard]] bool has(Change change) const;
  [[nodiscard]] bool lost_precision() const {
    return after.is_timed_imprecise() && !before.is_flagged() && before.outcome != kImpreciseName;
  }
  // Whether it has become slower, takes more memory, or is no longer right.
  [[nodiscard]] bool regressed() const {
    return has(Change::kWorse) || (after.is_flagged() && !before.is_flagged()) || lost_precision();
  }
};

// Each side holds one case's measurements, from one or more stored runs. If both sides have runs
// with the same control, their ratios to it are compared in place of their times.
Contrast contrast_stored(const std::vector<Measurement>& before,
                         const std::vector<Measurement>& after, const Criteria& criteria);

// The places in a series at which the metric steps to another level, each with that step.
// Between two runs with the same control, only the ratios to it count.
std::map<size_t, Ratio> find_steps(const std::vector<Measurement>& series, Metric metric,
                                   Criteria criteria);

}  // namespace opdiff
