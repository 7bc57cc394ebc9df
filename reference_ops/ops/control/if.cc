#include "reference_ops/numerics/certainty.h"
#include "reference_ops/ops/control/subgraph_runner.h"

namespace opdiff {
namespace {

Bounds run_branch(const SubgraphRunner& runner, bool condition) {
  const std::string name = condition ? "then_branch" : "else_branch";
  // ONNX's branches read outer values by name, while TFLite's take the inputs after the condition.
  const Bounds inputs = runner.inputs_from(1);
  const Graph& branch = runner.subgraph(name, inputs.size(), runner.call().node.outputs.size());
  Bounds results = within(name, [&] { return runner.run(branch, inputs); });
  results.resize(runner.call().node.outputs.size());
  return results;
}

bool have_one_form(const Bound& a, const Bound& b) {
  return a.nominal().type() == b.nominal().type() && a.nominal().shape() == b.nominal().shape();
}

Bounds infer_either_branch(const SubgraphRunner& runner) {
  Bounds results = run_branch(runner, true);
  const Bounds others = run_branch(runner, false);
  for (size_t k = 0; k < results.size(); ++k) {
    OPDIFF_REQUIRE(have_one_form(results[k], others[k]),
                   "output {} is {} or {}, depending on the condition", k,
                   results[k].nominal().describe(), others[k].nominal().describe());
  }
  return results;
}

Bounds run_if(const SubgraphRunner& runner) {
  const Bound& condition = runner.input(0);
  if (!condition.nominal().has_elements()) return infer_either_branch(runner);
  const bool holds = truth_of_condition(condition.nominal(), "cond");
  Bounds results = run_branch(runner, holds);
  if (is_certain(&condition)) return results;
  // A backend may take either branch. The other one may be invalid for these values.
  Bounds others;
  try {
    others = run_branch(runner, !holds);
  } catch (const Error&) {
    return any_values_for(nominals_of(results));
  }
  for (size_t k = 0; k < results.size(); ++k) {
    const bool is_alike = have_one_form(results[k], others[k]);
    Intervals ranges = results[k].ranges();
    for (int64_t i = 0; i < std::ssize(ranges); ++i)
      ranges[i] = is_alike ? hull(ranges[i], others[k].range(i)) : Interval::unbounded();
    results[k] = Bound(results[k].nominal(), std::move(ranges));
  }
  return results;
}

}  // namespace

Operators if_operators() {
  return {controlling(run_if, {.op_type = "If",
                               .inputs = {{"cond", OperandRole::kSetting}},
                               .attributes = {{"then_branch"}, {"else_branch"}}}),
          controlling(run_if, {.op_type = "tfl.IF",
                               .inputs = {{"cond", OperandRole::kSetting},
                                          {"input", OperandRole::kUnknown, Arity::kVariadic}},
                               .attributes = {{"then_branch"}, {"else_branch"}}})};
}

}  // namespace opdiff
