#include "harness/model/tapped_run.h"

#include <atomic>
#include <future>
#include <thread>

#include "harness/diagnose/signature.h"
#include "harness/judge/rms_error.h"
#include "harness/model/model_check.h"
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

bool are_finite_where_reference_is(const std::vector<Bounds>& calls,
                                   const std::vector<Tensors>& actual) {
  return std::ranges::equal(calls, actual, [](const Bounds& bounds, const Tensors& outputs) {
    return std::ranges::equal(bounds, outputs, is_finite_where_reference_is);
  });
}

}  // namespace

TappedRun::TappedRun(const Values& values, std::span<const NamedTensors> calls,
                     std::span<const Tensors> untouched, const TargetSession& target_session)
    : target_session_(target_session),
      calls_(calls.begin(), calls.end()),
      untouched_(untouched.begin(), untouched.end()),
      taps_(taps_of_calls_.emplace_back(values.source(), values.graph(), calls[0],
                                        std::vector<Runner>{})),
      graph_(taps_.graph()),
      ends_(segment_ends(taps_)),
      forms_(inferred_values(taps_)),
      is_verified_(graph_.nodes.size()) {}

std::unique_ptr<TappedRun> TappedRun::judge(const Values& values,
                                            std::span<const NamedTensors> calls,
                                            std::span<const Tensors> untouched,
                                            const TargetSession& target_session,
                                            bool measures_errors, Strings& notes) {
  const Graph& graph = values.graph();
  const auto lacks_outputs = [&](const Tensors& call) {
    return call.size() != graph.outputs.size();
  };
  if (!graph.opaque.empty() || std::ranges::any_of(untouched, lacks_outputs) ||
      (graph.format == Format::kOnnx && target_session.policy.precision.quantized) ||
      target_session.is_out_of_time())
    return nullptr;
  std::unique_ptr<TappedRun> run(new TappedRun(values, calls, untouched, target_session));
  int64_t bytes = 0;
  for (const int64_t end : run->ends_) {
    for (const std::string& name : run->taps_of(end)) {
      const auto form = run->forms_.find(name);
      if (form != run->forms_.end())
        bytes += form->second.size() * form->second.type_info().bytes();
    }
  }
  target_session.show_progress(fmt::format("running the model with {} taps", run->ends_.size()));
  std::string why_not = "they would not fit in memory";
  ValuesOfCalls tapped = bytes * std::ssize(calls) <= kMostBytesOfTaps
                             ? run->run_with_taps(0, &why_not)
                             : ValuesOfCalls{};
  if (tapped.empty()) {
    if (why_not.ends_with('.')) why_not.pop_back();
    notes.push_back(fmt::format(
        "The nodes were judged in pieces, since the model does not run with their results as "
        "outputs: {}.",
        why_not));
    return nullptr;
  }
  for (size_t call = 0; call < calls.size(); ++call) {
    Values& taps = call == 0 ? run->taps_
                             : run->taps_of_calls_.emplace_back(values.source(), graph, calls[call],
                                                                std::vector<Runner>{});
    for (auto& [name, value] : tapped[call]) taps.add(name, std::move(value));
    for (auto& [name, value] : inferred_values(taps)) {
      if (value.has_elements() && taps.is_fixed(name) && !taps.find(name))
        taps.add(name, std::move(value));
    }
  }
  run->measures_errors_ = measures_errors;
  run->judge_segments();
  run->release_taps();
  return run;
}

Strings TappedRun::taps_of(int64_t end) const {
  Strings names = graph_.nodes[end].outputs;
  // A new state is no tensor of the file. It shows in the next call's results.
  std::erase_if(names, [&](const std::string& name) {
    return name.empty() || std::ranges::count(graph_.variables, name, &Variable::updated) > 0;
  });
  return names;
}

TappedRun::ValuesOfCalls TappedRun::run_with_taps(size_t first, std::string* why_not) const {
  Case tapped{graph_, calls_};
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
  Execution execution{untouched_};
  if (ports.size() > graph_.outputs.size()) {
    tapped.model_bytes = taps_.source().write_part(tapped.graph);
    execution = target_session_.run(tapped);
  }
  if (why_not)
    *why_not = execution.failure              ? gist_of(execution.failure->message)
               : execution.limitation.empty() ? "some do not come back"
                                              : execution.limitation;
  if (execution.failure) return {};
  ValuesOfCalls values;
  for (Tensors& outputs : execution.outputs) {
    if (outputs.size() != ports.size()) return {};
    NamedTensors& own = values.emplace_back();
    for (size_t k = 0; k < ports.size(); ++k) own.emplace(ports[k].name, std::move(outputs[k]));
  }
  return values;
}

Ints TappedRun::nodes_of(int64_t end) const { return segment_nodes(end, taps_); }

Case TappedRun::piece_of(int64_t end) const {
  Case all;
  for (const Values& taps : taps_of_calls_) {
    std::optional<Case> piece = taps.cutter().cut_with_known(nodes_of(end), taps, taps_of(end));
    if (!piece) fail("an input of the segment is unknown");
    if (all.calls.empty()) all.graph = std::move(piece->graph);
    all.calls.push_back(std::move(piece->calls[0]));
  }
  return all;
}

std::vector<Tensors> TappedRun::observed(const Case& piece) const {
  std::vector<Tensors> calls;
  for (const Values& taps : taps_of_calls_) {
    Tensors& outputs = calls.emplace_back();
    for (const Port& port : piece.graph.outputs) outputs.push_back(*taps.find(port.name));
  }
  return calls;
}

TappedRun::SegmentVerdict TappedRun::judge_segment(int64_t end) const {
  const Node& node = graph_.nodes[end];
  // Any values of a random operator are right, so the segments after it start from the target's.
  if (is_nondeterministic(node)) return {Outcome::kPass};
  // Only here does a layer with a state see the inputs of all calls.
  const bool keeps_state = taps_of(end).size() < node.outputs.size() && !graph_.variables.empty();
  if (is_outside_segments(node, graph_.opset) && !keeps_state) return {};
  try {
    // A TFLite segment needs a whole trial, which finds its profile and carries its state.
    if (graph_.format == Format::kTflite) {
      const Trial trial = trial_of(end);
      const bool has_stray_nan =
          trial.outcome == Outcome::kPass &&
          !are_finite_where_reference_is(trial.bounds, trial.execution.outputs);
      return {has_stray_nan ? Outcome::kInconclusive : trial.outcome, trial.steps_off,
              measures_errors_ ? worst_of(measure_errors(trial)) : nullptr};
    }
    const Case piece = piece_of(end);
    const AccuracyPolicy& policy = target_session_.policy;
    const std::vector<Tensors> actual = observed(piece);
    std::vector<Bounds> calls;
    Bounds& bounds = calls.emplace_back(CallBounds(policy).next(piece.graph, piece.calls[0]));
    if (!policy.tolerance)
      narrow_by_rms_error(bounds, actual[0], piece.graph, piece.calls[0], policy.precision, {});
    SegmentVerdict verdict;
    if (!admits(bounds, actual[0])) {
      verdict.outcome = Outcome::kMismatch;
    } else if (is_conclusive(calls, policy) && are_finite_where_reference_is(calls, actual)) {
      verdict.outcome = Outcome::kPass;
    }
    if (measures_errors_ && verdict.outcome != Outcome::kInconclusive)
      verdict.error = measure_piece(piece, bounds, actual[0]);
    return verdict;
  } catch (const Error&) {
    return {};  // judging its nodes one by one will say why
  }
}

void TappedRun::judge_segments() {
  std::vector<SegmentVerdict> verdicts(ends_.size());
  std::atomic<size_t> next = 0;
  const auto work = [&](bool shows_progress) {
    for (size_t k = next++; k < ends_.size() && !target_session_.is_out_of_time() && !interrupted();
         k = next++) {
      if (shows_progress)
        target_session_.show_progress(fmt::format("judging segment {} of {}", k + 1, ends_.size()));
      verdicts[k] = judge_segment(ends_[k]);
    }
  };
  std::vector<std::future<void>> threads;
  for (unsigned k = 1; k < std::min(std::thread::hardware_concurrency(), kMostThreads); ++k)
    threads.push_back(std::async(std::launch::async, work, false));
  work(true);
  for (std::future<void>& thread : threads) thread.get();
  for (size_t k = 0; k < ends_.size(); ++k) verdicts_.emplace(ends_[k], verdicts[k]);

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
        verdicts_.contains(place)
            ? verdicts_.at(place).outcome == Outcome::kPass
            : !readers.empty() && std::ranges::all_of(readers, [&](int64_t reader) {
                return is_verified_[reader];
              });
  }
}

// The runs of all calls stay in memory together. So each keeps the elements only of the outputs,
// and of what its wrong segments read and give.
void TappedRun::release_taps() {
  std::set<std::string> needed;
  for (const Port& port : graph_.outputs) needed.insert(port.name);
  for (const int64_t end : wrong_segments()) {
    for (const Strings& names : {taps_.cutter().border_of(nodes_of(end)), taps_of(end)})
      needed.insert(names.begin(), names.end());
  }
  for (Values& taps : taps_of_calls_) {
    for (const int64_t end : ends_) {
      for (const std::string& name : taps_of(end)) {
        const Tensor* tap = taps.find(name);
        if (tap && !needed.contains(name) && !taps.is_fixed(name))
          taps.add(name, Tensor::placeholder(tap->type(), tap->shape()));
      }
    }
  }
}

SharedLayerError TappedRun::error_of(int64_t place) const {
  return verdicts_.contains(place) ? verdicts_.at(place).error : nullptr;
}

bool TappedRun::carries_over(size_t output) const {
  return std::ranges::equal(
      untouched_, taps_of_calls_, [&](const Tensors& own, const Values& taps) {
        return OutputDifference(own[output], *taps.find(graph_.outputs[output].name))
            .is_rounding(target_session_.policy);
      });
}

bool TappedRun::carries_over() const {
  return std::ranges::all_of(iota(std::ssize(graph_.outputs)),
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

std::vector<IntegerLayer> TappedRun::integer_layers() const {
  std::vector<IntegerLayer> layers;
  for (const auto& [end, verdict] : verdicts_) {
    if (!verdict.steps_off.empty())
      layers.push_back({node_title(graph_.nodes[end]), verdict.steps_off});
  }
  return layers;
}

Ints TappedRun::wrong_segments() const {
  Ints wrong = ends_;
  std::erase_if(wrong,
                [&](int64_t end) { return verdicts_.at(end).outcome != Outcome::kMismatch; });
  return wrong;
}

bool TappedRun::only_repeats(const TappedRun& earlier) const {
  const Ints wrong = wrong_segments();
  const auto is_right = [](const auto& entry) { return entry.second.outcome == Outcome::kPass; };
  return !wrong.empty() && std::ranges::includes(earlier.wrong_segments(), wrong) &&
         std::ranges::count_if(verdicts_, is_right) + wrong.size() == verdicts_.size();
}

Trial TappedRun::trial_of(int64_t end) const {
  Trial trial = Trial::of(piece_of(end), "");
  run_and_judge(
      trial, [&](const Case& piece) { return Execution{observed(piece)}; }, target_session_.policy);
  return trial;
}

double TappedRun::largest_change(const ValuesOfCalls& outputs) const {
  double largest = 0;
  for (size_t call = 0; call < outputs.size(); ++call) {
    for (const Port& port : graph_.outputs) {
      const Tensor& with_all_taps = *taps_of_calls_[call].find(port.name);
      largest = std::max(
          largest, OutputDifference(outputs[call].at(port.name), with_all_taps).relative_rms());
    }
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
        verdicts_.contains(reader) ? void(ends.insert(reader)) : open.push_back(reader);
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
          if (producer && verdicts_.contains(*producer) && !nodes.contains(*producer))
            ends.insert(*producer);
        }
      }
    }
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace opdiff
