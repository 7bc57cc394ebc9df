#include "harness/model/tapped_run.h"

#include <atomic>
#include <future>
#include <thread>

#include "harness/judge/rms_error.h"
#include "harness/model/output_difference.h"
#include "harness/model/segments.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"
#include "targets/platform/interrupt.h"

namespace opdiff {
namespace {

// A worker's reply holds at most 2 GB, and the taps are in memory twice while it is read.
constexpr int64_t kMostBytesOfTaps = int64_t{3} << 29;
// Another order of summation changes the outputs by less than this share of their RMS. A larger
// change is looked into, even if it would still count as rounding.
constexpr double kSmallestChangeOfFusion = 2e-6;
// Each thread holds the bounds of one segment, which take several times its tensors' memory.
constexpr unsigned kMostThreads = 8;

bool has_fixed_shapes(const Graph& graph) {
  return std::ranges::all_of(graph.inputs, [](const Port& port) {
    return port.dimensions && std::ranges::all_of(*port.dimensions, [](const Dimension& each) {
             return each.length.has_value();
           });
  });
}

// An unbounded element admits anything, but a NaN in place of a number must not pass unseen.
bool is_finite_where_reference_is(const Bound& bound, const Tensor& actual) {
  if (!actual.type_info().is_float() || !bound.has_undefined_element()) return true;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (std::isfinite(bound.nominal().real_at(i)) && !std::isfinite(actual.real_at(i)))
      return false;
  }
  return true;
}

}  // namespace

TappedRun::TappedRun(const Values& values, NamedTensors inputs, Tensors untouched,
                     const TargetSession& target_session)
    : target_session_(target_session),
      inputs_(std::move(inputs)),
      untouched_(std::move(untouched)),
      taps_(values.source(), values.graph(), inputs_, {}),
      graph_(taps_.graph()),
      ends_(segment_ends(taps_)),
      forms_(inferred_values(taps_)),
      is_verified_(graph_.nodes.size()) {}

std::unique_ptr<TappedRun> TappedRun::judge(const Values& values, const NamedTensors& inputs,
                                            const Tensors& untouched,
                                            const TargetSession& target_session) {
  const Graph& graph = values.graph();
  if (graph.format != Format::kOnnx || !graph.opaque.empty() ||
      untouched.size() != graph.outputs.size() || target_session.policy.precision.quantized ||
      target_session.is_out_of_time())
    return nullptr;
  std::unique_ptr<TappedRun> run(new TappedRun(values, inputs, untouched, target_session));
  int64_t bytes = 0;
  for (const int64_t end : run->ends_) {
    for (const std::string& name : run->taps_of(end)) {
      const auto form = run->forms_.find(name);
      if (form != run->forms_.end())
        bytes += form->second.size() * form->second.type_info().bytes();
    }
  }
  target_session.show_progress(fmt::format("running the model with {} taps", run->ends_.size()));
  NamedTensors tapped = bytes <= kMostBytesOfTaps ? run->run_with_taps(0) : NamedTensors{};
  if (tapped.empty()) return nullptr;
  for (auto& [name, value] : tapped) run->taps_.add(name, std::move(value));
  for (auto& [name, value] : inferred_values(run->taps_)) {
    if (value.has_elements() && run->taps_.is_fixed(name) && !run->taps_.find(name))
      run->taps_.add(name, std::move(value));
  }
  run->judge_segments();
  return run;
}

Strings TappedRun::taps_of(int64_t end) const {
  Strings names = graph_.nodes[end].outputs;
  std::erase(names, "");
  return names;
}

NamedTensors TappedRun::run_with_taps(size_t first) const {
  Case tapped{graph_, {inputs_}};
  std::vector<Port>& ports = tapped.graph.outputs;
  // Declared lengths would let the target fold shapes that it computes in the untouched model.
  const bool declares_lengths = has_fixed_shapes(graph_);
  for (const int64_t end : std::span(ends_).subspan(first)) {
    for (const std::string& name : taps_of(end)) {
      if (has_port(graph_.outputs, name)) continue;
      const auto form = forms_.find(name);
      Port& port = ports.emplace_back(form == forms_.end() ? Port{.name = name, .has_type = false}
                                                           : Port::like(name, form->second));
      if (port.dimensions && !declares_lengths)
        port.dimensions = std::vector<Dimension>(port.dimensions->size());
    }
  }
  Execution execution{{untouched_}};
  if (ports.size() > graph_.outputs.size()) {
    tapped.model_bytes = taps_.source().write_part(tapped.graph);
    execution = target_session_.run(tapped);
  }
  NamedTensors values;
  if (execution.failure || execution.outputs.at(0).size() != ports.size()) return values;
  for (size_t k = 0; k < ports.size(); ++k)
    values.emplace(ports[k].name, std::move(execution.outputs[0][k]));
  return values;
}

Ints TappedRun::nodes_of(int64_t end) const { return segment_nodes(end, taps_); }

Case TappedRun::piece_of(int64_t end) const {
  std::optional<Case> piece = taps_.cutter().cut_with_known(nodes_of(end), taps_, taps_of(end));
  if (!piece) fail("an input of the segment is unknown");
  return std::move(*piece);
}

Tensors TappedRun::observed(const Case& piece) const {
  Tensors outputs;
  for (const Port& port : piece.graph.outputs) outputs.push_back(*taps_.find(port.name));
  return outputs;
}

Outcome TappedRun::judge_segment(int64_t end) const {
  const Node& node = graph_.nodes[end];
  // Any values of a random operator are right, so the segments after it start from the target's.
  if (is_nondeterministic(node)) return Outcome::kPass;
  if (is_outside_segments(node, graph_.opset)) return Outcome::kInconclusive;
  try {
    const Case piece = piece_of(end);
    const AccuracyPolicy& policy = target_session_.policy;
    const Tensors actual = observed(piece);
    std::vector<Bounds> calls;
    Bounds& bounds = calls.emplace_back(CallBounds(policy).next(piece.graph, piece.calls[0]));
    if (!policy.tolerance)
      narrow_by_rms_error(bounds, actual, piece.graph, piece.calls[0], policy.precision, {});
    if (!admits(bounds, actual)) return Outcome::kMismatch;
    return is_conclusive(calls, policy) &&
                   std::ranges::equal(bounds, actual, is_finite_where_reference_is)
               ? Outcome::kPass
               : Outcome::kInconclusive;
  } catch (const Error&) {
    return Outcome::kInconclusive;  // judging its nodes one by one will say why
  }
}

void TappedRun::judge_segments() {
  std::vector<Outcome> outcomes(ends_.size(), Outcome::kInconclusive);
  std::atomic<size_t> next = 0;
  const auto work = [&](bool shows_progress) {
    for (size_t k = next++; k < ends_.size() && !target_session_.is_out_of_time() && !interrupted();
         k = next++) {
      if (shows_progress)
        target_session_.show_progress(fmt::format("judging segment {} of {}", k + 1, ends_.size()));
      outcomes[k] = judge_segment(ends_[k]);
    }
  };
  std::vector<std::future<void>> threads;
  for (unsigned k = 1; k < std::min(std::thread::hardware_concurrency(), kMostThreads); ++k)
    threads.push_back(std::async(std::launch::async, work, false));
  work(true);
  for (std::future<void>& thread : threads) thread.get();
  for (size_t k = 0; k < ends_.size(); ++k) outcomes_.emplace(ends_[k], outcomes[k]);

  // A node inside a segment is right if all that it leads to is. One that only reads its shape
  // does not show that.
  const Wiring& wiring = taps_.cutter().wiring();
  for (int64_t place = std::ssize(graph_.nodes); place-- > 0;) {
    Ints readers;
    for (const std::string& name : taps_of(place)) {
      for (const int64_t reader : wiring.readers(name)) {
        if (taps_.is_fixed(name) ||
            !has_property(graph_.nodes[reader], OpProperty::kReadsOnlyShape))
          readers.push_back(reader);
      }
    }
    is_verified_[place] =
        outcomes_.contains(place)
            ? outcomes_.at(place) == Outcome::kPass
            : !readers.empty() && std::ranges::all_of(readers, [&](int64_t reader) {
                return is_verified_[reader];
              });
  }
}

bool TappedRun::carries_over(size_t output) const {
  return OutputDifference(untouched_[output], *taps_.find(graph_.outputs[output].name))
      .is_rounding(target_session_.policy);
}

bool TappedRun::carries_over() const {
  return std::ranges::all_of(iota(std::ssize(untouched_)),
                             [&](int64_t output) { return carries_over(output); });
}

bool TappedRun::verifies_output(size_t output) const {
  const std::string& name = graph_.outputs[output].name;
  return taps_.cutter().wiring().producer(name) && carries_over(output) &&
         std::ranges::all_of(taps_.ancestors({name}, Values::Extent::kAll), [&](int64_t place) {
           return is_verified_[place] || is_constant_node(graph_.nodes[place]);
         });
}

int64_t TappedRun::random_nodes() const {
  return std::ranges::count_if(graph_.nodes, is_nondeterministic);
}

Ints TappedRun::wrong_segments() const {
  Ints wrong = ends_;
  std::erase_if(wrong, [&](int64_t end) { return outcomes_.at(end) != Outcome::kMismatch; });
  return wrong;
}

Trial TappedRun::trial_of(int64_t end) const {
  Trial trial = Trial::of(piece_of(end), "");
  const Execution in_model{{observed(trial.built.test)}};
  run_and_judge(
      trial, [&](const Case&) { return in_model; }, target_session_.policy);
  return trial;
}

double TappedRun::largest_change(const NamedTensors& outputs) const {
  double largest = 0;
  for (const Port& port : graph_.outputs) {
    if (outputs.contains(port.name))
      largest = std::max(
          largest, OutputDifference(outputs.at(port.name), *taps_.find(port.name)).relative_rms());
  }
  return largest;
}

std::optional<int64_t> TappedRun::segment_that_hides_fusion() const {
  const double change = largest_change(run_with_taps(ends_.size()));
  if (change < kSmallestChangeOfFusion) return std::nullopt;
  // A random model may differ from itself.
  if (random_nodes() > 0 && largest_change(run_with_taps(0)) > 0) return std::nullopt;
  size_t unchanged = 0;  // this many taps can go
  size_t changed = ends_.size();
  while (changed - unchanged > 1 && !target_session_.is_out_of_time()) {
    target_session_.show_progress(
        fmt::format("looking for a wrong fusion among {} taps", changed - unchanged));
    const size_t middle = (unchanged + changed) / 2;
    (largest_change(run_with_taps(middle)) >= std::min(change / 4, 1e-3) ? changed : unchanged) =
        middle;
  }
  return ends_[unchanged];
}

Ints TappedRun::span_around(int64_t end, int depth) const {
  const Wiring& wiring = taps_.cutter().wiring();
  const auto is_usable = [&](int64_t place) {
    return !is_outside_segments(graph_.nodes[place], graph_.opset);
  };
  std::set<int64_t> ends{end};
  // From a reader, the way to the end of its segment goes through nodes that are not tapped.
  std::set<int64_t> seen;
  for (Ints open{end}; !open.empty();) {
    const int64_t place = open.back();
    open.pop_back();
    for (const std::string& name : taps_of(place)) {
      for (const int64_t reader : wiring.readers(name)) {
        if (!is_usable(reader) || taps_.is_fixed(graph_.nodes[reader].outputs.at(0)) ||
            !seen.insert(reader).second)
          continue;
        outcomes_.contains(reader) ? void(ends.insert(reader)) : open.push_back(reader);
      }
    }
  }
  std::set<int64_t> nodes;
  for (int level = 0; level <= depth; ++level) {
    for (const int64_t each : std::exchange(ends, {})) {
      for (const int64_t place : is_usable(each) ? nodes_of(each) : Ints{}) {
        nodes.insert(place);
        for (const std::string& name : graph_.nodes[place].inputs) {
          const std::optional<int64_t> producer = wiring.producer(name);
          if (producer && outcomes_.contains(*producer) && !nodes.contains(*producer))
            ends.insert(*producer);
        }
      }
    }
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace opdiff
