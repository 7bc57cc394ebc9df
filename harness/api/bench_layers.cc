// Times a model's layers one by one, to tell which of them brought a slowdown.

#include <cmath>

#include "harness/api/bench_subject.h"
#include "harness/model/model_check.h"
#include "harness/model/segments.h"
#include "reference_ops/core/text.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/model_file.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

// A layer is called after its main node, which is its sum of products if it has one. The others are
// what an optimiser may fuse with that.
std::string layer_name(const Values& values, const Ints& nodes) {
  const std::vector<Node>& all = values.graph().nodes;
  const auto product = std::ranges::find_if(
      nodes, [&](int64_t place) { return node_kind(all[place]) == OperatorKind::kSumOfProducts; });
  const int64_t main = product == nodes.end() ? nodes.back() : *product;
  Strings others;
  for (const int64_t place : nodes) {
    const std::string op(without_prefix(all[place].op_type));
    if (place != main && !contains(others, op)) others.push_back(op);
  }
  return node_title(all[main]) + (others.empty() ? "" : " with its " + list_text(others));
}

}  // namespace

std::vector<LayerTime> BenchSubject::time_layers(size_t k, const BenchSubject* other) const {
  const BenchCase& model = cases_.at(k);
  if (model.trial && model.trial->spec) return {};
  std::shared_ptr<const ModelSource> source = model.source;
  if (!source)
    source = model.test.graph.format == Format::kTflite ? open_tflite(model_of(model.test))
                                                        : open_onnx(model_of(model.test));
  const std::unique_ptr<Target> worker = prepared_.value().make_target();
  const Runner on_target = [&](const Case& test) { return worker->execute(test, timeout_); };
  Values values(*source, source->graph(), model.test.calls.at(0), {on_target});
  const Ints ends = segment_ends(values);
  if (ends.size() < 2) return {};
  Strings taps;
  for (const int64_t end : ends) append(taps, values.graph().nodes[end].outputs);
  values.capture(taps);
  // Cutting a piece captures more values, and a segment would end at those too.
  std::vector<Ints> segments;
  for (const int64_t end : ends) segments.push_back(segment_nodes(end, values));

  std::vector<TimedSide> sides{side(k)};
  if (other) sides.push_back(other->side(k));
  PieceTimer timer(std::move(sides));
  std::vector<LayerTime> layers;
  for (const Ints& nodes : segments) {
    const std::optional<Case> piece = values.cut(nodes);
    const std::vector<ProcessTiming> timings =
        piece ? timer.time(*piece) : std::vector<ProcessTiming>{};
    if (timings.empty()) continue;
    layers.push_back(
        {layer_name(values, nodes), timings[0].figures.at(Metric::kMedian),
         other ? std::exp(paired_logarithm(timings[1], timings[0], Metric::kMedian)) : 0});
  }
  if (layers.size() < segments.size())
    notify("Note: {} of the {} layers of {} could not be timed alone.",
           segments.size() - layers.size(), segments.size(), model.name);
  return layers;
}

void add_layer_times(Contrast& contrast, const BenchSubject& before, const BenchSubject& after,
                     size_t k) {
  if (contrast.ratios.at(Metric::kMedian).change != Change::kWorse) return;
  for (const LayerTime& layer : after.time_layers(k, &before)) {
    contrast.before.layers.push_back({layer.name, layer.seconds / layer.to_control});
    contrast.after.layers.push_back({layer.name, layer.seconds});
  }
}

}  // namespace opdiff::api
