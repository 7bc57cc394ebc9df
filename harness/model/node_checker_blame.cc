// The part of NodeChecker that finds the nodes to blame when several fail together.

#include <cmath>

#include "harness/model/node_checker.h"
#include "harness/model/reduce.h"
#include "harness/model/shrink_subgraph.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/properties.h"

namespace opdiff {
namespace {

bool holds_nan(const Tensor* value) {
  return value && value->type_info().is_float() &&
         std::ranges::any_of(value->reals(), [](double each) { return std::isnan(each); });
}

// Whether the reference is not finite either, where the target is not. An example is the mean of no
// elements, for which the host may give 0.
bool is_not_finite_by_reference(const Trial& trial) {
  const Deviation& deviation = trial.deviations.front();
  try {
    const Tensor expected = evaluate(trial.graph(), trial.built.test.calls[0]).at(deviation.output);
    return std::ranges::all_of(deviation.positions, [&](int64_t i) {
      return i < expected.size() && !std::isfinite(expected.real_at(i));
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void NodeChecker::add_problem(const Ints& nodes, Trial trial) {
  const bool each_passes_alone =
      nodes.size() > 1 && !trial.execution.failure && !trial.is_held_to_host &&
      std::ranges::all_of(
          nodes, [&](int64_t place) { return judge_piece({place}).outcome == Outcome::kPass; });
  Strings titles;
  for (const int64_t place : nodes) {
    titles.push_back(nodes_[place].verdict.title);
    nodes_[place].verdict.is_blamed = true;
    nodes_[place].verdict.error = nullptr;
  }
  if (!nodes.empty()) nodes_[nodes.back()].verdict.error = worst_of(measure_errors(trial));
  trial.built.test.model_bytes.clear();
  context_.model_check.problems.push_back({context_.path.empty() ? nodes : Ints{},
                                           std::move(titles), std::move(trial), each_passes_alone,
                                           context_.path, nodes});
}

void NodeChecker::reduce_failure(const Case& whole, const Execution& execution) {
  bool is_complete = true;
  for (Culprit& culprit :
       find_culprits(values_, whole, execution, context_.target_session, is_complete)) {
    for (const int64_t place : culprit.nodes) nodes_[place].failure = culprit.trial.outcome;
    add_problem(culprit.nodes, std::move(culprit.trial));
  }
  if (!is_complete)
    context_.model_check.notes.push_back(
        context_.scope +
        "Some of the model could not be run without the failing nodes, so it may have more "
        "problems.");
}

// A layer with float weights runs on other kernels, whose faults are not those of the model.
Ints NodeChecker::with_their_weights(Ints nodes, const Ints& among) const {
  const Ints readers = nodes;
  for (const int64_t place : among) {
    const Node& node = graph_.nodes[place];
    if (has_property(node, OpProperty::kFusesIntoProduct) && values_.is_fixed(node.outputs.at(0)) &&
        !contains(readers, place) &&
        std::ranges::any_of(values_.cutter().wiring().readers(node.outputs[0]),
                            [&](int64_t reader) { return contains(readers, reader); }))
      nodes.push_back(place);
  }
  std::ranges::sort(nodes);
  return nodes;
}

// Looks for a fault of fusion. Nodes that are wrong alone would hide one, so they are left out.
bool NodeChecker::judge_together(Ints nodes) {
  const auto is_wrong = [&](const Ints& some) { return judge_piece(some).trial.has_value(); };
  if (!is_wrong(nodes)) {
    for (const int64_t place : judge_piece(nodes).outcome == Outcome::kPass ? nodes : Ints{}) {
      if (!nodes_[place].verdict.outcome && !nodes_[place].verdict.is_under_test)
        nodes_[place].verdict.outcome = Outcome::kPass;
    }
    return false;
  }
  std::erase_if(nodes, [&](int64_t place) {
    if (nodes_[place].verdict.is_blamed) return true;
    if (nodes_[place].verdict.is_under_test) return is_wrong({place});
    if (needs_piece(place)) judge_other(place);
    return piece_verdicts_.contains({place}) && is_wrong({place});
  });
  if (nodes.empty() || !is_wrong(nodes)) return false;
  const Ints fewest = fewest_nodes(
      nodes, [&](const Ints& some) { return is_wrong(with_their_weights(some, nodes)); });
  nodes = with_their_weights(fewest, nodes);
  add_problem(nodes, judge_piece(nodes).trial.value());
  return true;
}

void NodeChecker::locate_mismatch(const Trial& whole) {
  const Ints all = iota(std::ssize(graph_.nodes));
  if (!judge_together(all) && context_.model_check.problems.empty()) add_problem(all, whole);
}

void NodeChecker::locate_bad_output(const Trial& against_host) {
  const Deviation& deviation = against_host.deviations.front();
  const Ints all =
      deviation.kind == Deviation::Kind::kCount
          ? iota(std::ssize(graph_.nodes))
          : values_.ancestors({graph_.outputs[deviation.output].name}, Values::Extent::kAll);
  Ints nodes = all;
  std::erase_if(nodes, [&](int64_t place) {
    return nodes_[place].verdict.is_blamed ||
           std::ranges::any_of(nodes_[place].inner, &NodeVerdict::is_blamed);
  });
  std::optional<Culprit> culprit =
      find_deviating_nodes(nodes, deviation.kind, values_, context_.target_session);
  if (!culprit) {
    if (nodes == all) add_problem(all, against_host);
    return;
  }
  // Most operators do not specify whether they pass a NaN on, so nodes that read one are not
  // blamed.
  Strings reads;
  for (const int64_t place : culprit->nodes) append(reads, reads_of(graph_.nodes[place]));
  values_.capture(reads);
  const auto reads_nan = [&](const std::string& name) { return holds_nan(values_.find(name)); };
  if (deviation.kind == Deviation::Kind::kValues &&
      (std::ranges::any_of(reads, reads_nan) || is_not_finite_by_reference(culprit->trial)))
    return;
  add_problem(culprit->nodes, std::move(culprit->trial));
}

}  // namespace opdiff
