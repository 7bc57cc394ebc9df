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

  // Tukey and McLaughlin's: a fifth is cut from each end, as some processes are simply unlucky.
  static Estimate trimmed_mean(std::vector<double> samples);
  static Estimate mean(const std::vector<double>& samples);

  // Half the width of an interval, such that `family` of them all hold 19 times in 20.
  [[nodiscard]] double margin(int family) const;
};

// Welch's, for independent estimates.
Estimate difference(const Estimate& from, const Estimate& to);

}  // namespace opdiff
