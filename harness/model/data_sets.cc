#include "harness/model/data_sets.h"

#include <cmath>

#include "harness/model/output_difference.h"
#include "harness/model/whole_run.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// The axis that would hold classes: the channels of an image, and otherwise the last. It is empty
// if the tensor cannot be scores.
std::optional<int64_t> axis_of_classes(const Tensor& tensor, Format format) {
  const TypeInfo& type = tensor.type_info();
  const bool may_be_quantized = type.is_integer() && type.bits <= 16;
  if (tensor.rank() == 0 || tensor.size() == 0 || !(type.is_float() || may_be_quantized))
    return std::nullopt;
  const int64_t axis = format == Format::kOnnx && tensor.rank() > 3 ? 1 : tensor.rank() - 1;
  return tensor.shape()[axis] > 1 ? std::optional(axis) : std::nullopt;
}

// Only the first output that can be scores is counted. Where the other party has a tie, each of
// those classes agrees. A NaN, or scores of another shape, never do.
void count_top_classes(std::optional<TopClassCount>& count, const Port& port, Format format,
                       const Tensor& actual, const Tensor& other) {
  const std::optional<int64_t> axis = axis_of_classes(other, format);
  if (!axis) return;
  if (!count) count = {port.title(), *axis};
  if (count->output != port.title()) return;
  const AroundAxis around(other.shape(), *axis);
  const int64_t rows = other.size() / around.length;
  count->rows += rows;
  for (int64_t row = 0; actual.shape() == other.shape() && row < rows; ++row) {
    const int64_t first =
        (row / around.inner * around.length * around.inner) + (row % around.inner);
    int64_t top = first;
    double best_of_other = -HUGE_VAL;
    bool has_nan = false;
    for (int64_t k = 0, at = first; k < around.length; ++k, at += around.inner) {
      if (actual.real_at(at) > actual.real_at(top)) top = at;
      best_of_other = std::max(best_of_other, other.real_at(at));
      has_nan = has_nan || std::isnan(actual.real_at(at));
    }
    count->agreeing += !has_nan && other.real_at(top) == best_of_other ? 1 : 0;
  }
}

class DataSetRun {
 public:
  DataSetRun(const ModelSource& source, const DataSets& sets, const TargetSession& target_session,
             const Runner& host, bool is_cut_out)
      : sets_(sets),
        target_session_(target_session),
        host_(host),
        graph_(source.graph()),
        model_{graph_, {}, is_cut_out ? source.write_part(graph_) : source.bytes()},
        random_values_(random_values_of(source)),
        standings_(sets.names.size()) {
    results_.count = std::ssize(sets.names);
    results_.is_quantized = is_quantized_model(graph_) || target_session.policy.precision.quantized;
    if (sets.expected) results_.exporter.emplace();
  }

  DataSetResults run() {
    const size_t count = sets_.names.size();
    // With a state, a result would depend on the sets that happen to come before it.
    const size_t at_once = sets_.are_one_sequence     ? count
                           : graph_.variables.empty() ? kDataSetsAtOnce
                                                      : 1;
    const Clock::time_point start = Clock::now();
    const Clock::time_point deadline = start + (target_session_.deadline - start) / 2;
    for (size_t first = 0; first < count && (failing_.empty() || sets_.expected);
         first += at_once) {
      results_.is_out_of_time = first > 0 && Clock::now() >= deadline;
      if (results_.is_out_of_time) break;
      target_session_.show_progress(fmt::format("running data set {} of {}", first + 1, count));
      run_group(first, std::min(count, first + at_once));
    }
    if (results_.exporter && results_.is_out_of_time)
      results_.exporter->doubt("the time ran out before all data sets were compared");
    choose();
    return std::move(results_);
  }

 private:
  struct Standing {
    double relative_rms = -1;  // of its worst output; negative if it was not compared
    bool is_settled = false;
  };

  // The outputs of each call, or none at all.
  [[nodiscard]] std::vector<Tensors> outputs_of(Execution execution) const {
    const bool are_whole = std::ranges::all_of(execution.outputs, [&](const Tensors& outputs) {
      return outputs.size() == graph_.outputs.size();
    });
    if (execution.failure || !are_whole || execution.outputs.size() != model_.calls.size())
      return {};
    return std::move(execution.outputs);
  }

  // A node that falls back to the CPU is no failure here, since the outputs still come.
  std::vector<Tensors> run_on_target(size_t first) {
    Execution execution = target_session_.target.execute(model_, target_session_.timeout);
    if (!execution.failure) {
      results_.ran += std::ssize(model_.calls);
      for (size_t k = 0; k < model_.calls.size(); ++k)
        standings_[first + k].is_settled = execution.only_accepts;
      return outputs_of(std::move(execution));
    }
    std::vector<NamedTensors> calls = std::move(model_.calls);
    for (size_t k = 0; !sets_.are_one_sequence && failing_.empty() && k < calls.size(); ++k) {
      model_.calls = {calls[k]};
      if (!target_session_.target.execute(model_, target_session_.timeout).failure) continue;
      failing_ = {first + k};
      results_.failed_on = sets_.names[first + k];
    }
    if (failing_.empty()) {
      for (size_t k = 0; k < calls.size(); ++k) failing_.push_back(first + k);
    }
    model_.calls = std::move(calls);
    return {};
  }

  void run_group(size_t first, size_t end) {
    model_.calls.clear();
    for (size_t set = first; set < end; ++set) model_.calls.push_back(sets_.inputs(set));
    const std::vector<Tensors> actual =
        failing_.empty() ? run_on_target(first) : std::vector<Tensors>{};
    if (actual.empty() && !sets_.expected) return;
    std::optional<std::vector<Tensors>> on_host;
    const auto host_outputs = [&]() -> const std::vector<Tensors>& {
      if (!on_host) on_host = outputs_of(host_(model_));
      return *on_host;
    };
    std::vector<Tensors> reference;
    try {
      reference = evaluate_calls(graph_, model_.calls,
                                 {.profile = target_session_.policy.precision.profile});
    } catch (const Error&) {
      reference = host_outputs();
      results_.uses_host = results_.uses_host || !reference.empty();
    }
    const bool is_by_host = on_host.has_value();
    for (size_t call = 0; call < model_.calls.size(); ++call) {
      const size_t set = first + call;
      if (!actual.empty() && !reference.empty()) compare(set, actual[call], reference[call]);
      if (!results_.exporter) continue;
      const NamedTensors expected = sets_.expected(set);
      for (size_t k = 0; k < graph_.outputs.size(); ++k) {
        const Port& port = graph_.outputs[k];
        const auto given = expected.find(port.name);
        if (given == expected.end()) continue;
        if (!actual.empty())
          count_top_classes(results_.top_class_of_framework, port, graph_.format, actual[call][k],
                            given->second);
        const auto backends = [&] {
          Tensors outputs;
          for (const std::vector<Tensors>* run : {&actual, &host_outputs()}) {
            if (!run->empty()) outputs.push_back((*run)[call][k]);
          }
          return outputs;
        };
        results_.exporter->add({graph_, port, sets_.names.size() > 1 ? sets_.names[set] : "",
                                given->second, reference.empty() ? nullptr : &reference[call][k],
                                backends, target_session_.policy.tolerance, is_by_host,
                                random_values_.contains(port.name)});
      }
    }
  }

  void compare(size_t set, const Tensors& actual, const Tensors& reference) {
    Standing& standing = standings_[set];
    bool is_close = true;
    for (size_t k = 0; k < actual.size(); ++k) {
      const Port& port = graph_.outputs[k];
      const OutputDifference difference(actual[k], reference[k]);
      const bool is_rounding = difference.is_rounding(target_session_.policy);
      if (!is_rounding && random_values_.contains(port.name)) continue;
      is_close = is_close &&
                 (is_rounding || (results_.is_quantized && difference.is_quantization_noise()));
      count_top_classes(results_.top_class, port, graph_.format, actual[k], reference[k]);
      standing.relative_rms = std::max(standing.relative_rms, difference.relative_rms());
      if (actual[k] != reference[k] &&
          (!results_.worst || difference.relative_rms() > results_.worst->relative_rms))
        results_.worst = {sets_.names[set], port.title(), difference.relative_rms(),
                          difference.text()};
    }
    if (standing.relative_rms < 0) return;
    standing.is_settled = is_close;
    ++results_.compared;
    results_.close += is_close ? 1 : 0;
  }

  // A failure is reduced on the first call, so the sets that fail come first. The worst follow.
  void choose() {
    std::vector<size_t> others;
    for (size_t set = 0; set < standings_.size(); ++set) {
      if (!contains(failing_, set)) others.push_back(set);
    }
    std::ranges::stable_sort(others, std::greater(), [&](size_t set) {
      const Standing& standing = standings_[set];
      return std::pair(standing.relative_rms >= 0 && !standing.is_settled, standing.relative_rms);
    });
    const size_t room = sets_.are_one_sequence ? others.size() : kDataSetsAtOnce - failing_.size();
    for (size_t k = room; k < others.size(); ++k)
      results_.unsettled += standings_[others[k]].is_settled ? 0 : 1;
    others.resize(std::min(others.size(), room));
    std::ranges::sort(others);
    results_.chosen = failing_;
    append(results_.chosen, std::move(others));
    for (const size_t set : results_.chosen) results_.chosen_names.push_back(sets_.names[set]);
  }

  const DataSets& sets_;
  const TargetSession& target_session_;
  const Runner& host_;
  const Graph& graph_;
  Case model_;  // with the calls of the present group
  std::set<std::string> random_values_;
  std::vector<Standing> standings_;
  std::vector<size_t> failing_;  // one set that fails alone, or a group that fails only together
  DataSetResults results_;
};

}  // namespace

DataSetResults run_data_sets(const ModelSource& source, const DataSets& sets,
                             const TargetSession& target_session, const Runner& host,
                             bool is_cut_out) {
  return DataSetRun(source, sets, target_session, host, is_cut_out).run();
}

}  // namespace opdiff
