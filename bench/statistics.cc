#include "bench/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace opdiff {

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  return std::lerp(values.at(static_cast<size_t>(place)),
                   values.at(static_cast<size_t>(std::ceil(place))), place - std::floor(place));
}

std::vector<double> logarithms(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

Estimate Estimate::mean(const std::vector<double>& samples) {
  const auto count = static_cast<double>(samples.size());
  const double value = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  if (samples.size() < 2) return {value, HUGE_VAL, 1};
  double squares = 0;
  for (const double sample : samples) squares += (sample - value) * (sample - value);
  return {value, squares / (count * (count - 1)), count - 1};
}

Estimate Estimate::trimmed_mean(std::vector<double> samples) {
  std::ranges::sort(samples);
  const int64_t cut = std::ssize(samples) / 5;
  const std::vector<double> kept(samples.begin() + cut, samples.end() - cut);
  Estimate estimate = mean(kept);
  if (cut == 0) return estimate;
  for (double& sample : samples) sample = std::clamp(sample, kept.front(), kept.back());
  const auto pairs = [](const std::vector<double>& of) {
    return static_cast<double>(of.size() * (of.size() - 1));
  };
  estimate.variance = mean(samples).variance * pairs(samples) / pairs(kept);
  return estimate;
}

double Estimate::margin(int family) const {
  constexpr double kFamilyError = 0.05;
  // Boost computes in long double by default, which takes several times longer to compile.
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, Policy> distribution(freedom);
  return boost::math::quantile(distribution, 1 - kFamilyError / 2 / family) * std::sqrt(variance);
}

Estimate difference(const Estimate& from, const Estimate& to) {
  const double variance = from.variance + to.variance;
  const double spread =
      from.variance * from.variance / from.freedom + to.variance * to.variance / to.freedom;
  return {to.value - from.value, variance,
          std::isnormal(spread) ? variance * variance / spread : 1};
}

}  // namespace opdiff
