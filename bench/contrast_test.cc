#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "bench/layers.h"
#include "bench/live.h"

namespace opdiff {
namespace {

// Simulated processes, so that no test depends on a clock. `factor` gives the new side's, by call.
Contrast simulated(std::mt19937& random, const std::function<double(int)>& factor) {
  std::lognormal_distribution<double> luck(0, 0.02);
  int calls = 0;
  const auto process = [&](double time) {
    ProcessTiming timing{{}, {time * luck(random)}};
    for (const Metric metric : kMetrics)
      timing.figures[metric] = metric == Metric::kMedian ? timing.turns[0] : luck(random);
    return timing;
  };
  Contrast contrast;
  contrast_live(
      contrast,
      [&](int) {
        return std::vector{process(1), process(factor(calls++))};
      },
      {0.05, 5}, Seconds(1000));
  return contrast;
}

Measurement stored(double time) {
  return {"case", "pass", "", {{{Metric::kMedian, time}}, {{Metric::kMedian, time * 1.01}}}};
}

Measurement controlled(double time, double ratio, const std::string& control = "pinned") {
  Measurement measurement = stored(time);
  measurement.control = control;
  measurement.to_control = stored(ratio).processes;
  return measurement;
}

TEST(Statistics, TheMarginIsStudentsAndWidensWithTheFamily) {
  const Estimate estimate = Estimate::mean({1, 2, 3, 4, 5});
  EXPECT_NEAR(estimate.margin(1), 2.776 * std::sqrt(0.5), 1e-3);
  EXPECT_NEAR(estimate.margin(5), 4.604 * std::sqrt(0.5), 1e-3);
  EXPECT_DOUBLE_EQ(Estimate::trimmed_mean({1, 2, 3, 4, 500}).value, 3);
}

TEST(LiveContrast, CatchesTenPercentAndNotNoise) {
  std::mt19937 random(1);
  int alarms = 0;
  int caught = 0;
  for (int trial = 0; trial < 200; ++trial) {
    alarms += simulated(random, [](int) { return 1; }).regressed() ? 1 : 0;
    caught += simulated(random, [](int) { return 1.1; }).regressed() ? 1 : 0;
  }
  EXPECT_LE(alarms, 2);
  EXPECT_GE(caught, 190);
}

TEST(LiveContrast, WhatTheRerunDoesNotShowIsNoRegression) {
  std::mt19937 random(1);
  const Contrast contrast = simulated(random, [](int call) { return call < 6 ? 2 : 1; });
  EXPECT_EQ(contrast.ratios.at(Metric::kMedian).change, Change::kUnconfirmed);
  EXPECT_FALSE(contrast.regressed());
}

TEST(StoredContrast, OneRunIsAllowedTheDriftAndSeveralShowTheirOwn) {
  const Criteria criteria{0.05, 1, 0.1};
  EXPECT_FALSE(contrast_stored({stored(1)}, {stored(1.2)}, criteria).regressed());
  EXPECT_TRUE(contrast_stored({stored(1)}, {stored(2)}, criteria).regressed());
  EXPECT_TRUE(contrast_stored({stored(1), stored(1.01), stored(0.99)},
                              {stored(1.2), stored(1.19), stored(1.22)}, criteria)
                  .regressed());
}

TEST(StoredContrast, AWrongResultIsNoSpeedUp) {
  const Contrast contrast =
      contrast_stored({stored(1)}, {{"case", "mismatch", "", stored(0.1).processes}}, {});
  EXPECT_TRUE(contrast.ratios.empty());
  EXPECT_TRUE(contrast.regressed());
}

TEST(Steps, AreFoundWhereTheLevelChanges) {
  std::vector<Measurement> series;
  for (const double time : {1.0, 1.02, 0.98, 1.0, 2.0, 2.04, 1.98, 0.5, 0.51})
    series.push_back(stored(time));
  const std::map<size_t, Ratio> steps = find_steps(series, Metric::kMedian, {0.05, 1, 0.03});
  ASSERT_EQ(steps.size(), 2);
  EXPECT_NEAR(steps.at(4).ratio, 2, 0.05);
  EXPECT_NEAR(steps.at(7).ratio, 0.25, 0.01);
}

TEST(Steps, FollowEachControlsRatioAndNotTheMachine) {
  const std::vector series{
      stored(1),          stored(3),          controlled(3, 1),         controlled(9, 1),
      controlled(3, 1.1), controlled(1, 1.1), controlled(3, 5, "newer")};
  const std::map<size_t, Ratio> steps = find_steps(series, Metric::kMedian, {0.05, 1, 0.03, 0.01});
  for (const size_t place : {2, 3, 5}) EXPECT_FALSE(steps.contains(place)) << place;
  EXPECT_FALSE(steps.at(1).is_relative);
  EXPECT_TRUE(steps.at(4).is_relative);
  EXPECT_NEAR(steps.at(4).ratio, 1.1, 1e-9);
  EXPECT_TRUE(!steps.contains(6) || !steps.at(6).is_relative);
}

TEST(Layers, AreNamedByTheirRatioAndNotForACostOfEachCall) {
  Measurement before = controlled(10, 1);
  before.layers = {{"a", 5, 1}, {"b", 3, 1}, {"c", 2, 1}};
  const auto named = [&](std::vector<LayerTime> layers) {
    Measurement after = controlled(24, 1.2);
    after.layers = std::move(layers);
    return slower_layers(before, after, {1, 1.2, 1.2, 1.1, 1.3, Change::kWorse});
  };
  // The machine has become twice as slow, and so has "c" beside the control.
  const std::vector<SlowerLayer> layers = named({{"a", 10, 1}, {"b", 6, 1}, {"c", 8, 2}});
  ASSERT_EQ(layers.size(), 1);
  EXPECT_EQ(layers[0].name, "c");
  EXPECT_NEAR(layers[0].share, 1, 0.01);
  EXPECT_TRUE(named({{"a", 7, 7.0 / 5}, {"b", 5, 5.0 / 3}, {"c", 4, 2}}).empty());
}

}  // namespace
}  // namespace opdiff
