#include "harness/model/piece_verdict.h"

#include "fuzz/ops/quantize/quantized_form.h"
#include "harness/diagnose/signature.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Throws if the reference cannot compute the case.
Trial judge_model(const Case& test, const TargetSession& target_session, const Execution* done) {
  // A node that is cut from its quantising neighbours would not run as it does in the model, so it
  // gets new ones.
  const std::optional<ElementType> type = target_session.policy.precision.quantized;
  const bool needs_form =
      type && test.graph.format == Format::kOnnx && !has_quantize_nodes(test.graph);
  Trial trial = Trial::of(needs_form ? quantized_form(test, *type) : test, "");
  target_session.judge(trial,
                       done && !needs_form ? std::optional(EarlierRun{*done}) : std::nullopt);
  return trial;
}

// The interpreter's errors name the node. A note stands beside that name already, so it gives the
// operator's own error where there is one.
std::string why_reference_fails(const Case& piece, const Error& of_interpreter) {
  const Graph& graph = piece.graph;
  if (graph.nodes.size() != 1) return of_interpreter.what();
  const Node& node = graph.nodes[0];
  try {
    operator_for(node, graph.opset);
    NamedTensors values = bind_inputs(graph, piece.calls.at(0));
    // A piece has no value for an input that is no tensor, such as a list of strings.
    for (const std::string& name : node.inputs) {
      OPDIFF_REQUIRE(name.empty() || values.contains(name),
                     "it reads '{}', which no input, constant or earlier node gives", name);
    }
    bind_results(node, graph, results_of(node, graph, values), values);
  } catch (const Error& of_operator) {
    return of_operator.what();
  }
  return of_interpreter.what();
}

PieceVerdict verdict_on_trial(Trial trial, bool failure_is_problem) {
  const Execution& execution = trial.execution;
  if (execution.failure && !failure_is_problem)
    return {{},
            {},
            fmt::format("alone, it gives: {}: {}", name_of(trial.outcome),
                        gist_of(execution.failure->message))};
  PieceVerdict verdict{{}, trial.outcome, ""};
  if (trial.outcome == Outcome::kInconclusive)
    verdict.note = !execution.limitation.empty() ? execution.limitation
                   : trial.bounds.empty()
                       ? "the target gave no outputs for it"
                       : "its bound is too wide to tell, or ONNX leaves its result undefined";
  if (trial.failed()) {
    verdict.trial = std::move(trial);
  } else {
    verdict.errors = measure_errors(trial);
  }
  return verdict;
}

}  // namespace

std::optional<Trial> judge_if_able(const Case& test, const TargetSession& target_session,
                                   const Execution* done) {
  try {
    return judge_model(test, target_session, done);
  } catch (const Error&) {
    return std::nullopt;
  }
}

PieceVerdict verdict_on_piece(const Case& piece, const Values& values,
                              const TargetSession& target_session, bool failure_is_problem) {
  try {
    Trial trial = judge_model(piece, target_session, nullptr);
    const auto is_made_up = [&](const auto& input) { return values.is_made_up(input.first); };
    if (trial.outcome == Outcome::kPass && std::ranges::any_of(piece.calls[0], is_made_up))
      return {{}, {}, "it is right on made-up inputs, but no host could give its real ones"};
    return verdict_on_trial(std::move(trial), failure_is_problem);
  } catch (const Error& error) {
    return {{}, {}, "the reference cannot compute it: " + why_reference_fails(piece, error)};
  }
}

}  // namespace opdiff
