#include "harness/model/model_check.h"

#include "harness/model/node_checker.h"
#include "harness/model/output_difference.h"
#include "harness/model/whole_run.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

using Level = OutputSupport::Level;

// For each node of the main graph, the least supported output that follows from it.
std::vector<const OutputSupport*> support_of_nodes(const WholeRun& run, const Values& values) {
  const Graph& graph = values.graph();
  std::vector<const OutputSupport*> least(graph.nodes.size());
  const auto lower = [&](const std::string& name, const OutputSupport* support) {
    const std::optional<int64_t> producer = values.cutter().wiring().producer(name);
    if (support && producer && (!least[*producer] || support->level < least[*producer]->level))
      least[*producer] = support;
  };
  for (size_t k = 0; k < graph.outputs.size(); ++k) lower(graph.outputs[k].name, &run.support()[k]);
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    for (const std::string& name : reads_of(graph.nodes[place])) lower(name, least[place]);
  }
  // A node that only keeps a state, or whose result is unused, goes by all outputs.
  const auto overall = std::ranges::min_element(run.support(), {}, &OutputSupport::level);
  static const OutputSupport no_outputs{Level::kNone, "the model has no outputs"};
  std::ranges::replace(least, nullptr, overall == run.support().end() ? &no_outputs : &*overall);
  return least;
}

// A node that is right alone may still be wrong in the model, as when it is fused. That shows in an
// output, and then the node that gives that output is not verified.
void assign_assurance(ModelCheck& model_check, const WholeRun& run, const Values& values) {
  const std::vector<const OutputSupport*> least = support_of_nodes(run, values);
  std::map<int64_t, const OutputSupport*> doubted;
  for (size_t k = 0; !model_check.failure && k < run.support().size(); ++k) {
    const std::optional<int64_t> producer =
        values.cutter().wiring().producer(values.graph().outputs[k].name);
    if (producer && run.support()[k].level < Level::kRepeated)
      doubted.emplace(*producer, &run.support()[k]);
  }
  for (NodeVerdict& verdict : model_check.verdicts) {
    const Level level = least[verdict.path[0]]->level;
    verdict.gives_bad_output = doubted.contains(verdict.path[0]);
    if (verdict.is_blamed || !verdict.ran) continue;
    const bool passes = verdict.outcome == Outcome::kPass ||
                        (level == Level::kVerified && model_check.problems.empty());
    if (passes && (!verdict.gives_bad_output || level == Level::kNotComparable)) {
      verdict.assurance = Assurance::kVerified;
      continue;
    }
    if (passes) verdict.note = "it is right alone, but " + doubted.at(verdict.path[0])->reason;
    if (level == Level::kCompared || level == Level::kAgrees)
      verdict.assurance = Assurance::kCompared;
  }
}

// Merges the check of one call into that of the model. Each node keeps its weakest verdict, and
// each set of nodes its first problem.
void add_call(ModelCheck& model_check, ModelCheck call) {
  std::map<Ints, NodeVerdict> by_path;
  for (auto* verdicts : {&model_check.verdicts, &call.verdicts}) {
    for (NodeVerdict& verdict : *verdicts) {
      const auto rank = [](const NodeVerdict& of) {
        return std::tuple(!of.ran, !of.is_blamed, of.assurance);
      };
      NodeVerdict& kept = by_path.try_emplace(verdict.path, verdict).first->second;
      const SharedLayerError error = worse_of(kept.error, verdict.error);
      if (rank(verdict) < rank(kept)) kept = std::move(verdict);
      kept.error = error;
    }
  }
  model_check.verdicts.clear();
  for (auto& entry : by_path) model_check.verdicts.push_back(std::move(entry.second));
  std::set<std::pair<Ints, Strings>> places;
  for (const Problem& problem : model_check.problems) places.emplace(problem.nodes, problem.titles);
  for (Problem& problem : call.problems) {
    if (!places.contains({problem.nodes, problem.titles}))
      model_check.problems.push_back(std::move(problem));
  }
  model_check.distinct_pieces += call.distinct_pieces;
  for (const std::string& note : call.notes) {
    if (!contains(model_check.notes, note)) model_check.notes.push_back(note);
  }
}

bool deviates_in_call(const std::optional<Trial>& trial, size_t call, size_t given_calls) {
  // A model with a state gets one more call than it was given.
  return trial && std::ranges::any_of(trial->deviations, [&](const Deviation& deviation) {
           return std::min(deviation.call, given_calls - 1) == call;
         });
}

ModelCheck check_call(const CheckJob& job, const WholeRun& run, size_t call, Values& values,
                      const TappedRun* tapped) {
  const Execution& execution = run.execution();
  ModelCheck model_check;
  model_check.failure = execution.failure;
  const Level least = run.support().empty()
                          ? Level::kNone
                          : std::ranges::min(run.support(), {}, &OutputSupport::level).level;
  NodeChecker::Context context{job.target_session, model_check, job.scope};
  context.is_verified = least == Level::kVerified;
  context.outputs_agree = least > Level::kNone && !(run.trial() && run.trial()->failed());
  context.only_accepts = execution.only_accepts;
  context.placement = &execution.placement;
  NodeChecker checker(values, context);
  if (execution.failure && call == 0) checker.reduce_failure(run.model(), execution);
  if (tapped) checker.take_verdicts(*tapped);
  checker.judge_nodes();

  if (deviates_in_call(run.trial(), call, job.calls.size())) {
    checker.locate_mismatch(*run.trial());
  } else if (deviates_in_call(run.against_host(), call, job.calls.size())) {
    checker.locate_bad_output(*run.against_host());
  }
  if (tapped) checker.blame_segments(*tapped);
  model_check.verdicts = checker.verdicts();
  assign_assurance(model_check, run, values);
  if (!values.host_error().empty())
    model_check.notes.push_back("The host could not run all of the model: " + values.host_error());
  return model_check;
}

// One for each call. It is null where the segments could not be judged. The calls of a model with a
// state share one.
std::vector<std::shared_ptr<TappedRun>> tapped_runs(const CheckJob& job, const WholeRun& run,
                                                    const Values& values, Strings& notes) {
  const Execution& execution = run.execution();
  std::vector<std::shared_ptr<TappedRun>> runs(job.calls.size());
  if (execution.failure || execution.only_accepts) return runs;
  if (!values.graph().variables.empty()) {
    runs.assign(runs.size(), TappedRun::judge(values, run.model().calls, execution.outputs,
                                              job.target_session, job.measures_segments, notes));
    return runs;
  }
  for (size_t call = 0; call < runs.size(); ++call) {
    runs[call] = TappedRun::judge(values, {&job.calls[call], 1}, {&execution.outputs.at(call), 1},
                                  job.target_session, job.measures_segments, notes);
  }
  return runs;
}

// Says how the outputs of the untouched model differ from the reference's, if that can compute
// them. No bound holds here, so this only shows the effect of problems that are proven already.
void describe_outputs(const WholeRun& run, const AccuracyPolicy& policy, ModelCheck& model_check) {
  const Graph& graph = run.model().graph;
  const ProfileMatch match(model_check.integer_layers);
  const std::optional<Profile> profile =
      match.profiles.empty() ? policy.precision.profile : match.profiles[0];
  std::vector<Tensors> of_calls;
  try {
    of_calls = evaluate_calls(graph, run.model().calls, {.profile = profile});
  } catch (const Error&) {
    return;
  }
  for (size_t call = 0; call < of_calls.size() && model_check.output_errors.empty(); ++call) {
    const Tensors& expected = of_calls[call];
    for (size_t k = 0; k < expected.size(); ++k) {
      const Tensor& actual = run.execution().outputs[call][k];
      if (actual == expected[k]) continue;
      const OutputDifference difference(actual, expected[k]);
      const std::string subject = fmt::format("The output '{}'", graph.outputs[k].title());
      model_check.output_errors.push_back(
          have_one_form(actual, expected[k])
              ? fmt::format("{} is off {}.", subject, difference.text())
              : fmt::format("{} is {}, not {}.", subject, actual.describe(),
                            expected[k].describe()));
      if (!difference.is_rounding(policy)) model_check.whole = Outcome::kMismatch;
    }
  }
  // The notes on the host's outputs would only repeat these.
  for (const std::string& note : model_check.output_errors.empty() ? Strings{} : run.notes())
    std::erase(model_check.notes, note);
}

}  // namespace

void ModelCheck::add(ModelCheck other) {
  if (!failure) failure = other.failure;
  if (other.whole != whole && (whole == Outcome::kPass || other.whole == Outcome::kMismatch))
    whole = other.whole;
  agrees_with_host = agrees_with_host && other.agrees_with_host;
  differs_from_host = differs_from_host || other.differs_from_host;
  has_unknown_operators = has_unknown_operators || other.has_unknown_operators;
  append(integer_layers, std::move(other.integer_layers));
  append(output_errors, std::move(other.output_errors));
  append(problems, std::move(other.problems));
  append(verdicts, std::move(other.verdicts));
  distinct_pieces += other.distinct_pieces;
  append(notes, std::move(other.notes));
}

ModelCheck check_model(const CheckJob& job) {
  const Graph& graph = job.source.graph();
  std::optional<Values> values(std::in_place, job.source, graph, job.calls.at(0), job.hosts);
  WholeRun run(
      {graph, job.calls, job.is_cut_out ? job.source.write_part(graph) : job.source.bytes()},
      values.value(), job.target_session);
  Strings notes_on_taps;
  const auto tapped = tapped_runs(job, run, values.value(), notes_on_taps);
  std::vector<bool> verified(graph.outputs.size());
  for (size_t k = 0; k < verified.size(); ++k)
    verified[k] = std::ranges::all_of(
        tapped, [&](const auto& each) { return each && each->verifies_output(k); });
  run.compare_outputs(verified, values.value());
  ModelCheck model_check;
  model_check.failure = run.execution().failure;
  model_check.placement = run.execution().placement;
  model_check.only_accepts = run.execution().only_accepts;
  model_check.differs_from_host = run.differs_from_host();
  model_check.agrees_with_host = std::ranges::all_of(
      run.support(), [](const OutputSupport& each) { return each.level >= Level::kAgrees; });
  model_check.has_unknown_operators =
      model_check.only_accepts && !run.execution().limitation.empty();
  if (model_check.only_accepts && !model_check.has_unknown_operators)
    model_check.whole = Outcome::kAccepted;
  if (const auto& trial = run.trial()) model_check.whole = trial->outcome;
  for (const auto& each : tapped) {
    if (each) append(model_check.integer_layers, each->integer_layers());
  }
  model_check.notes = run.notes();
  if (!notes_on_taps.empty()) model_check.notes.push_back(notes_on_taps[0]);
  for (size_t call = 0; call < job.calls.size(); ++call) {
    if (call > 0) values.emplace(job.source, graph, job.calls[call], job.hosts);
    add_call(model_check, check_call(job, run, call, values.value(), tapped[call].get()));
  }
  if (run.against_host() && !model_check.problems.empty()) model_check.whole = Outcome::kMismatch;
  const bool has_wrong_values =
      std::ranges::any_of(model_check.problems,
                          [](const Problem& problem) { return !problem.trial.deviations.empty(); });
  if (has_wrong_values && tapped[0]) describe_outputs(run, job.target_session.policy, model_check);
  if (model_check.problems.empty() && !verified.empty() && !contains(verified, false))
    model_check.whole = Outcome::kPass;
  if (tapped[0] && tapped[0]->random_nodes() > 0)
    model_check.notes.emplace_back(
        "The results of random operators were taken from the target. Their distribution was not "
        "tested.");
  return model_check;
}

std::string node_title(const Node& node) {
  const std::string_view op = without_prefix(node.op_type);
  const std::string output =
      node.has_output(0) || node.outputs.size() < 2
          ? join(std::span(node.outputs).first(std::min<size_t>(1, node.outputs.size())), "")
          : node.outputs[1];
  if (format_of(node.op_type) == Format::kTflite)
    return fmt::format("node {} ({}, giving '{}')", node.name, op, output);
  return node.name.empty() ? fmt::format("the {} that gives '{}'", op, output)
                           : fmt::format("'{}' ({})", node.name, op);
}

}  // namespace opdiff
