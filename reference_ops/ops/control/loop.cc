#include "reference_ops/core/collections.h"
#include "reference_ops/numerics/certainty.h"
#include "reference_ops/ops/control/iteration.h"

namespace opdiff {
namespace {

constexpr Reading kCountedLoopHeedsCondition{
    "counted_loop_heeds_condition", true,
    "the body's condition also ends a loop that is given no condition",
    [](const Invocation& call) { return !call.node.has_input(1); }};

// One run of a Loop. Its body maps the iteration's number, the condition and the carried values to
// the next condition, the next carried values and the scan outputs.
class LoopRun {
 public:
  explicit LoopRun(const SubgraphRunner& runner)
      : runner_(runner),
        trips_(runner.optional_input(0)),
        carried_(runner.inputs_from(2)),
        body_(runner.subgraph("body", 2 + carried_.size(), 1 + carried_.size())),
        heeds_condition_(runner.optional_input(1) ||
                         runner.call().reads(kCountedLoopHeedsCondition)),
        condition_(runner.optional_input(1) ? runner.input(1)
                                            : scalar_for(1, ElementType::kBool, 1)) {
    OPDIFF_REQUIRE(!trips_ || (trips_->nominal().type() == ElementType::kInt64 &&
                               trips_->nominal().size() == 1),
                   "M must be one int64, but is {}", trips_->nominal().describe());
    OPDIFF_REQUIRE(trips_ || heeds_condition_, "it never ends, since it has neither M nor cond");
  }

  Bounds run() {
    std::vector<Stack> scans(body_.outputs.size() - 1 - carried_.size());
    const int64_t trips = trips_ ? trips_->nominal().int_at(0) : INT64_MAX;
    bool is_count_certain = is_certain(trips_);
    IterationLimit limit;
    for (int64_t trip = 0; trip < trips; ++trip) {
      if (heeds_condition_) {
        is_count_certain = is_count_certain && is_certain(&condition_);
        if (!truth_of_condition(condition_.nominal(), "the condition")) break;
      }
      Bounds outputs = limit.run(runner_, body_, body_inputs(trip));
      auto next = std::make_move_iterator(outputs.begin());
      condition_ = *next++;
      for (Bound& value : carried_) value = *next++;
      for (Stack& scan : scans) scan.push(*next++);
    }
    Bounds results = carried_;
    if (!scans.empty() && scans[0].empty()) {
      add_scans(forms_of_outputs(runner_, body_, body_inputs(0)), 0, results);
    } else {
      for (const Stack& scan : scans) results.push_back(scan.joined());
    }
    return is_count_certain ? results : any_values_for(nominals_of(results));
  }

  [[nodiscard]] Bounds infer() const {
    Bounds inputs = body_inputs(0);
    inputs[0] = Bound(Tensor::placeholder(ElementType::kInt64, inputs[0].nominal().shape()));
    for (size_t k = 2; k < inputs.size(); ++k)
      inputs[k] =
          Bound(Tensor::placeholder(inputs[k].nominal().type(), inputs[k].nominal().shape()));
    const Bounds outputs =
        within("body", [&] { return runner_.infer(body_, inputs, {body_.outputs[0].name}); });
    require_steady_forms(carried_, std::span(outputs).subspan(1));
    Bounds results = carried_;
    if (runner_.call().node.outputs.size() <= carried_.size()) return results;
    const auto is_true = [](const Bound& condition) {
      return condition.nominal().has_elements() &&
             truth_of_condition(condition.nominal(), "the condition");
    };
    OPDIFF_REQUIRE(trips_ && trips_->nominal().has_elements() &&
                       (!heeds_condition_ || (is_true(condition_) && is_true(outputs[0]))),
                   "the shape of output {} depends on how often the loop runs", carried_.size());
    add_scans(outputs, std::max<int64_t>(trips_->nominal().int_at(0), 0), results);
    return results;
  }

 private:
  // Some exporters declare the body's first two inputs with shape [1].
  [[nodiscard]] Bound scalar_for(size_t slot, ElementType type, int64_t value) const {
    const auto& declared = body_.inputs[slot].dimensions;
    return Bound(
        Tensor::from_ints(type, declared && declared->size() == 1 ? Shape{1} : Shape{}, {value}));
  }

  [[nodiscard]] Bounds body_inputs(int64_t trip) const {
    Bounds inputs{scalar_for(0, ElementType::kInt64, trip), condition_};
    append(inputs, carried_);
    return inputs;
  }

  void add_scans(const Bounds& outputs, int64_t count, Bounds& results) const {
    for (size_t k = 1 + carried_.size(); k < outputs.size(); ++k)
      results.push_back(stack_like(outputs[k], count));
  }

  const SubgraphRunner& runner_;
  const Bound* trips_;
  Bounds carried_;
  const Graph& body_;
  bool heeds_condition_;
  Bound condition_;
};

Bounds run_loop(const SubgraphRunner& runner) {
  return runner.only_infers() ? LoopRun(runner).infer() : LoopRun(runner).run();
}

}  // namespace

Operators loop_operators() {
  using enum OperandRole;
  return {controlling(run_loop, {.op_type = "Loop",
                                 .inputs = {{"M", kSetting, Arity::kOptional},
                                            {"cond", kSetting, Arity::kOptional},
                                            {"v_initial", kData, Arity::kVariadic}},
                                 .attributes = {{"body"}},
                                 .readings = {&kCountedLoopHeedsCondition}})};
}

}  // namespace opdiff
