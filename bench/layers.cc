#include "bench/layers.h"

#include <algorithm>

namespace opdiff {
namespace {

constexpr double kLeastShare = 0.25;
constexpr size_t kMostLayersNamed = 4;

}  // namespace

std::vector<SlowerLayer> slower_layers(const Measurement& before, const Measurement& after,
                                       const Ratio& median) {
  const std::vector<double> old_times = before.values(Metric::kMedian);
  if (median.change != Change::kWorse || old_times.empty()) return {};
  std::vector<SlowerLayer> layers;
  std::vector<double> gains;
  for (const LayerTime& now : after.layers) {
    const auto then = std::ranges::find(before.layers, now.name, &LayerTime::name);
    if (then == before.layers.end()) continue;
    const bool is_relative =
        before.control == after.control && then->to_control > 0 && now.to_control > 0;
    layers.push_back({now.name, then->seconds,
                      is_relative ? then->seconds * now.to_control / then->to_control : now.seconds,
                      0});
    gains.push_back(layers.back().new_seconds - then->seconds);
  }
  if (layers.empty()) return {};
  // A cost of each call, such as slower bindings, shows in every layer alone, but only once in the
  // model. So what three quarters of the layers have gained is no layer's own.
  std::ranges::sort(gains);
  const double common = std::max(0.0, gains[(gains.size() - 1) / 4]);
  const double whole = quantile(old_times, 0.5) * (median.ratio - 1);
  for (SlowerLayer& layer : layers)
    layer.share = (layer.new_seconds - layer.old_seconds - common) / whole;
  std::ranges::stable_sort(layers, std::greater(), &SlowerLayer::share);
  std::erase_if(layers, [](const SlowerLayer& layer) { return layer.share < kLeastShare; });
  layers.resize(std::min(layers.size(), kMostLayersNamed));
  // Layers take longer alone than in the model, so their shares may add up to more than all.
  double total = 0;
  for (const SlowerLayer& layer : layers) total += layer.share;
  for (SlowerLayer& layer : layers) layer.share /= std::max(1.0, total);
  return layers;
}

}  // namespace opdiff
