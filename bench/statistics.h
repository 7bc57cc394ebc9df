#pragma once

#include <vector>

namespace opdiff {

// `values` must not be empty.
double quantile(std::vector<double> values, double share);
inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }
std::vector<double> logarithms(std::vector<double> values);

// A mean, and how well it is known.
struct Estimate {
  double value = 0;
  double variance = 0;
  double freedom = 1;  // the degrees of freedom of the variance

  // Tukey and McLaughlin's trimmed mean. A fifth of the values is cut from each end, since some
  // processes are slow by chance.
  static Estimate trimmed_mean(std::vector<double> samples);
  static Estimate mean(const std::vector<double>& samples);

  // Half the width of a confidence interval, such that `family` intervals all hold together with a
  // probability of 95%.
  [[nodiscard]] double margin(int family) const;
};

// Welch's estimate of the difference between two independent means.
Estimate difference(const Estimate& from, const Estimate& to);

}  // namespace opdiff
