#include "reference_ops/numerics/certainty.h"
#include "reference_ops/ops/control/iteration.h"

namespace opdiff {
namespace {

// One Scan. Its body maps the states and one element of each scanned input to the next states and
// one element of each scan output. Inside this class, every scanned axis comes first.
class ScanRun {
 public:
  ScanRun(const SubgraphRunner& runner, size_t inputs)
      : runner_(runner),
        node_(runner.call().node),
        states_(inputs - scanned_count(node_, inputs)),
        body_(runner.subgraph("body", inputs, states_)),
        input_directions_(list(runner.call().opset < 9 ? "directions" : "scan_input_directions",
                               inputs - states_)),
        output_directions_(list("scan_output_directions", body_.outputs.size() - states_)) {}

  // From opset 9, each input and output has an axis of its own to be scanned along.
  [[nodiscard]] Bounds along_axes(Bounds values) const {
    const Ints input_axes = list("scan_input_axes", input_directions_.size());
    for (size_t k = 0; k < input_axes.size(); ++k) {
      Bound& value = values[states_ + k];
      value = with_axis_moved(
          value, resolve_axis(input_axes[k], value.nominal().rank(), "scan_input_axes"), 0);
    }
    const int64_t steps = common_length(std::span(values).subspan(states_), 0);
    Bounds results = sweep(values, steps, steps);
    const Ints output_axes = list("scan_output_axes", output_directions_.size());
    for (size_t k = 0; k < output_axes.size(); ++k) {
      Bound& result = results[states_ + k];
      result = with_axis_moved(
          result, 0, resolve_axis(output_axes[k], result.nominal().rank(), "scan_output_axes"));
    }
    return results;
  }

  // In opset 8, all values have a batch axis first, and each row has a length of its own.
  [[nodiscard]] Bounds in_batches(const Bounds& values, const Bound* lengths) const {
    const int64_t batch = common_length(values, 0);
    const int64_t steps = common_length(std::span(values).subspan(states_), 1);
    OPDIFF_REQUIRE(!lengths || (lengths->nominal().type() == ElementType::kInt64 &&
                                lengths->nominal().shape() == Shape{batch}),
                   "sequence_lens must be int64[{}], but is {}", batch,
                   lengths->nominal().describe());
    Bounds results;
    if (runner_.only_infers() || batch == 0) {
      for (const Bound& form : forms(without_first_axis(values), steps))
        results.push_back(stack_like(form, batch));
      return results;
    }
    std::vector<Stack> rows(body_.outputs.size());
    for (int64_t row = 0; row < batch; ++row) {
      const int64_t length = lengths ? lengths->nominal().int_at(row) : steps;
      OPDIFF_REQUIRE(length >= 0 && length <= steps,
                     "sequence_lens must lie in [0, {}], but holds {}", steps, length);
      Bounds own;
      for (const Bound& value : values) own.push_back(unstacked(value, row));
      own = sweep(own, length, steps);
      for (size_t k = 0; k < own.size(); ++k) rows[k].push(std::move(own[k]));
    }
    for (const Stack& each : rows) results.push_back(each.joined());
    return is_certain(lengths) ? results : any_values_for(nominals_of(results));
  }

 private:
  static size_t scanned_count(const Node& node, size_t inputs) {
    const auto count = node.required<int64_t>("num_scan_inputs");
    OPDIFF_REQUIRE(count >= 1 && count <= static_cast<int64_t>(inputs),
                   "num_scan_inputs must lie in [1, {}], but is {}", inputs, count);
    return count;
  }

  static int64_t common_length(std::span<const Bound> values, int64_t axis) {
    const Tensor& first = values[0].nominal();
    for (const Bound& value : values) {
      const Tensor& each = value.nominal();
      OPDIFF_REQUIRE(each.rank() > axis, "an input must have rank {} or more, but has shape {}",
                     axis + 1, to_text(each.shape()));
      OPDIFF_REQUIRE(each.shape()[axis] == first.shape()[axis],
                     "its inputs must be equally long, but have lengths {} and {}",
                     first.shape()[axis], each.shape()[axis]);
    }
    return first.shape()[axis];
  }

  // Placeholders for the values, with no first axis on those from `first` on.
  static Bounds without_first_axis(const Bounds& values, size_t first = 0) {
    Bounds forms;
    for (const Bound& value : values) {
      const Shape& shape = value.nominal().shape();
      forms.emplace_back(Tensor::placeholder(
          value.nominal().type(), {shape.begin() + (forms.size() >= first ? 1 : 0), shape.end()}));
    }
    return forms;
  }

  [[nodiscard]] Ints list(std::string_view attribute, size_t size) const {
    Ints entries = node_.get(attribute, Ints(size));
    OPDIFF_REQUIRE(entries.size() == size, "{} must have {} entries, but is {}", attribute, size,
                   to_text(entries));
    return entries;
  }

  // The states as they are, and placeholders for scan outputs of this many steps.
  [[nodiscard]] Bounds forms(const Bounds& values, int64_t steps) const {
    const Bounds inputs = without_first_axis(values, states_);
    Bounds results = within("body", [&] {
      return runner_.only_infers() && steps > 0 ? runner_.infer(body_, inputs)
                                                : forms_of_outputs(runner_, body_, inputs);
    });
    if (runner_.only_infers() && steps > 0)
      require_steady_forms(std::span(values).first(states_), results);
    for (size_t k = 0; k < results.size(); ++k)
      results[k] = k < states_ ? values[k] : stack_like(results[k], steps);
    return results;
  }

  // Takes `length` steps. The scan outputs are filled up to `steps` with undefined values.
  [[nodiscard]] Bounds sweep(const Bounds& values, int64_t length, int64_t steps) const {
    if (runner_.only_infers() || steps == 0) return forms(values, steps);
    std::vector<Stack> scans(output_directions_.size());
    Bounds current = length == 0 ? forms(values, 1) : values;
    IterationLimit limit;
    for (int64_t step = 0; step < length; ++step) {
      current.resize(states_);
      for (size_t k = 0; k < input_directions_.size(); ++k)
        current.push_back(
            unstacked(values[states_ + k], input_directions_[k] == 0 ? step : length - 1 - step));
      current = limit.run(runner_, body_, std::move(current));
      for (size_t k = 0; k < scans.size(); ++k) scans[k].push(current[states_ + k]);
    }
    for (size_t k = 0; k < scans.size(); ++k) {
      Bound& result = current[states_ + k];
      if (length == 0) result = unstacked(result, 0);
      for (int64_t step = length; step < steps; ++step)
        scans[k].push(
            any_values_for({Tensor(result.nominal().type(), result.nominal().shape())})[0]);
      if (output_directions_[k] != 0) scans[k].reverse();
      result = scans[k].joined();
    }
    return current;
  }

  const SubgraphRunner& runner_;
  const Node& node_;
  size_t states_;
  const Graph& body_;
  Ints input_directions_;  // 0 is forward
  Ints output_directions_;
};

Bounds run_scan(const SubgraphRunner& runner) {
  const bool has_batches = runner.call().opset < 9;
  Bounds values = runner.inputs_from(has_batches ? 1 : 0);
  const ScanRun scan(runner, values.size());
  // The rows of a batch count towards one limit.
  const IterationLimit limit;
  return has_batches ? scan.in_batches(values, runner.optional_input(0))
                     : scan.along_axes(std::move(values));
}

}  // namespace

Operators scan_operators() {
  using enum AttributeLayout;
  return {controlling(
      run_scan,
      {.op_type = "Scan",
       .since = 8,
       .inputs = {{"initial_state_and_scan_inputs", OperandRole::kData, Arity::kVariadic}},
       .attributes = {{"body"},
                      {"num_scan_inputs"},
                      {.name = "directions", .until = 8, .layout = kList},
                      {.name = "scan_input_axes", .since = 9, .layout = kList},
                      {.name = "scan_input_directions", .since = 9, .layout = kList},
                      {.name = "scan_output_axes", .since = 9, .layout = kList},
                      {.name = "scan_output_directions", .since = 9, .layout = kList}}})};
}

}  // namespace opdiff
