#include "harness/model/source_outputs.h"

#include <cmath>
#include <random>

#include "harness/model/output_difference.h"
#include "harness/model/whole_run.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// To see what rounding can do to a model, its inputs and weights move by this many roundoffs. That
// moves a well-conditioned float32 model by about 1e-5 of its RMS at most.
constexpr double kRoundoffsOfPerturbation = 16;
constexpr int kPerturbedRuns = 3;
// A difference of up to this many times a perturbed run's proves nothing.
constexpr double kMarginOverPerturbation = 4;
// A smaller constant may be a setting, such as the scales of a Resize.
constexpr int64_t kFewestPerturbedWeights = 17;

// Whole numbers stay, since every framework computes with them exactly.
void perturb(Tensor& tensor, std::mt19937& random) {
  if (!tensor.type_info().is_wide_float()) return;
  const double step = kRoundoffsOfPerturbation * ErrorModel::of(tensor.type(), {}).storage;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.real_at(i);
    if (value != std::floor(value))
      tensor.set_real(i, value * (random() % 2 == 0 ? 1 + step : 1 - step));
  }
}

// The outputs of each call, for each perturbed run that the reference can compute.
std::vector<std::vector<Tensors>> perturbed_runs(const Graph& graph,
                                                 const std::vector<NamedTensors>& calls) {
  std::vector<std::vector<Tensors>> runs;
  for (int seed = 0; seed < kPerturbedRuns; ++seed) {
    std::mt19937 random(seed);
    Graph own = graph;
    for (auto& constant : own.constants) {
      if (constant.second.size() >= kFewestPerturbedWeights) perturb(constant.second, random);
    }
    std::vector<NamedTensors> own_calls = calls;
    for (NamedTensors& call : own_calls) {
      for (auto& input : call) perturb(input.second, random);
    }
    try {
      runs.push_back(evaluate_calls(own, own_calls));
    } catch (const Error&) {
      continue;  // a shape follows from the values
    }
  }
  return runs;
}

// Compares an output of the file with the framework's. Exporters change the widths of types, so
// floats are compared in the narrower type, and integers by value.
OutputDifference difference_from_source(const Graph& graph, size_t output, const Tensor& own,
                                        const Tensor& source) {
  const TypeInfo& from = own.type_info();
  const TypeInfo& to = source.type_info();
  if (from.type == to.type) return {own, source};
  if (from.is_integer() && to.is_integer()) {
    return {Tensor::from_ints(ElementType::kInt64, own.shape(), own.ints()),
            Tensor::from_ints(ElementType::kInt64, source.shape(), source.ints())};
  }
  if (from.is_wide_float() && to.is_wide_float()) {
    const ElementType type = from.bits < to.bits ? from.type : to.type;
    return {Tensor::from_reals(type, own.shape(), own.reals()),
            Tensor::from_reals(type, source.shape(), source.reals())};
  }
  const auto declared = graph.declared.find(graph.outputs[output].name);
  if (!to.is_wide_float() || declared == graph.declared.end()) return {own, source};
  const Quantization& quantization = declared->second.quantization;
  if (quantization.scales.size() != 1 || quantization.zero_points.size() != 1) return {own, source};
  std::vector<double> reals = own.reals();
  for (double& value : reals)
    value = (value - static_cast<double>(quantization.zero_points[0])) * quantization.scales[0];
  return {Tensor::from_reals(to.type, own.shape(), reals), source};
}

bool has_narrow_float_weights(const Graph& graph) {
  return std::ranges::any_of(graph.constants, [](const auto& constant) {
    const TypeInfo& type = constant.second.type_info();
    return type.is_float() && type.bits <= 16;
  });
}

// Empty unless the run gave every output of every call.
std::vector<Tensors> complete_outputs(const Execution& execution, const Case& model) {
  const bool is_complete = !execution.failure && execution.outputs.size() == model.calls.size() &&
                           std::ranges::all_of(execution.outputs, [&](const Tensors& call) {
                             return call.size() == model.graph.outputs.size();
                           });
  return is_complete ? execution.outputs : std::vector<Tensors>{};
}

class SourceComparison {
 public:
  explicit SourceComparison(const SourceJob& job)
      : job_(job), policy_{{}, job.target_session.policy.tolerance} {
    if (job.target_runs)
      of_target_ = complete_outputs(job.target_session.run(job.model), job.model);
    try {
      Graph graph = job.read_graph();
      of_file_ = evaluate_calls(graph, job.model.calls,
                                {.profile = job.target_session.policy.precision.profile});
      graph_ = std::move(graph);
    } catch (const Error&) {
      of_file_ = complete_outputs(job.host(job.model), job.model);
    }
  }

  SourceOutput compare(size_t call, size_t output, const Tensor& source) {
    using enum SourceOutput::Result;
    const Graph& graph = job_.model.graph;
    const Port& port = graph.outputs[output];
    SourceOutput compared{port.alias.empty() ? port.name : port.alias, kNotComputed};
    if (!of_target_.empty()) {
      compared.target_agrees =
          difference_from_source(graph, output, of_target_[call][output], source)
              .is_rounding(job_.target_session.policy);
    }
    if (of_file_.empty()) return compared;
    const Tensor& own = of_file_[call][output];
    const OutputDifference difference = difference_from_source(graph, output, own, source);
    if (difference.is_rounding(policy_)) {
      compared.result = graph_ ? kAgrees : kAgreesWithHost;
      return compared;
    }
    compared.difference = difference.text();
    if (!graph_) {
      compared.result = kDiffersFromHost;
    } else if (job_.has_disputed_finding && compared.target_agrees.value_or(false)) {
      compared.result = kDisputed;
    } else if (policy_.tolerance) {
      compared.result = kDiffers;
    } else if (may_be_lost_precision(difference)) {
      compared.result = kReducedPrecision;
    } else {
      compared.result = may_be_rounding(*graph_, call, output, difference) ? kSensitive : kDiffers;
    }
    return compared;
  }

 private:
  // Nothing limits what quantising may lose, so there only another form or a NaN is a fault.
  [[nodiscard]] bool may_be_lost_precision(const OutputDifference& difference) const {
    const Graph& graph = job_.model.graph;
    return is_quantized_model(graph)
               ? std::isfinite(difference.relative_rms())
               : has_narrow_float_weights(graph) && difference.is_quantization_noise();
  }

  bool may_be_rounding(const Graph& graph, size_t call, size_t output,
                       const OutputDifference& difference) {
    if (!perturbed_) perturbed_ = perturbed_runs(graph, job_.model.calls);
    return std::ranges::any_of(*perturbed_, [&](const std::vector<Tensors>& run) {
      const OutputDifference moved(run[call][output], of_file_[call][output]);
      return moved.relative_rms() > 0 &&
             difference.relative_rms() <= kMarginOverPerturbation * moved.relative_rms();
    });
  }

  const SourceJob& job_;
  AccuracyPolicy policy_;       // the target's precision says nothing of the framework's
  std::optional<Graph> graph_;  // set if the reference has computed `of_file_`, and not the host
  std::vector<Tensors> of_file_;
  std::vector<Tensors> of_target_;
  std::optional<std::vector<std::vector<Tensors>>> perturbed_;
};

}  // namespace

std::vector<SourceOutput> compare_with_source(const SourceJob& job) {
  job.target_session.show_progress("comparing with the framework's outputs");
  SourceComparison comparison(job);
  std::vector<SourceOutput> outputs;
  for (const auto& [output, values] : job.expected) {
    std::vector<SourceOutput> calls;
    for (size_t call = 0; call < values.size(); ++call)
      calls.push_back(comparison.compare(call, output, values[call]));
    outputs.push_back(std::ranges::max(calls, {}, [](const SourceOutput& each) {
      return std::pair(each.result, !each.target_agrees.value_or(true));
    }));
  }
  return outputs;
}

}  // namespace opdiff
