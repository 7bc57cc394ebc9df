#include "harness/fix/candidate_judge.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "harness/model/output_difference.h"
#include "harness/model/piece.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

std::set<int64_t> origins_in(const Graph& graph) {
  std::set<int64_t> origins;
  for (const Node& node : graph.nodes) origins.insert(node.origin);
  return origins;
}

}  // namespace

CandidateJudge::CandidateJudge(const Graph& base, const Ints& culprits,
                               const RewriteContext& context)
    : base_(base),
      base_cutter_(base),
      in_base_(origins_in(base)),
      culprits_(culprits),
      context_(context) {}

// The nodes of `graph` that the other graph lacks.
Ints CandidateJudge::region(const Graph& graph, const std::set<int64_t>& in_other,
                            Extent extent) const {
  Ints places;
  for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
    const Node& node = graph.nodes[place];
    if ((extent == Extent::kWithCulprits && contains(culprits_, node.origin)) ||
        (!in_other.contains(node.origin) && !is_constant_node(node)))
      places.push_back(place);
  }
  return places;
}

// The two versions of the region, without the outputs that only the rewrite has, such as the
// spare parts of a Split. Where the model's inputs or outputs change, both are the new version.
std::optional<CandidateJudge::Pieces> CandidateJudge::pieces_of(const RewrittenGraph& candidate,
                                                                Values& values,
                                                                Extent extent) const {
  const PieceCutter cutter(candidate.graph);
  const Ints places = region(candidate.graph, in_base_, extent);
  values.capture(cutter.border_of(places));
  std::optional<Case> fresh = cutter.cut_with_known(places, values);
  if (!fresh) return std::nullopt;
  std::erase_if(fresh->graph.outputs,
                [&](const Port& port) { return !base_cutter_.wiring().producer(port.name); });
  if (!candidate.interface_changes.empty()) return Pieces{*fresh, *fresh};
  const Ints old_places = region(base_, origins_in(candidate.graph), extent);
  Strings outputs;
  for (const Port& port : fresh->graph.outputs) outputs.push_back(port.name);
  values.capture(base_cutter_.border_of(old_places));
  std::optional<Case> old = base_cutter_.cut_with_known(old_places, values, outputs);
  if (!old) return std::nullopt;
  return Pieces{std::move(*old), std::move(*fresh)};
}

// Judges what `run` gives for the new nodes by the bounds of the old ones. Where the reference
// lacks an unchanged culprit, the changed nodes are judged without it.
std::optional<Trial> CandidateJudge::judge(const RewrittenGraph& candidate, Values& values,
                                           const Runner& run) const {
  for (const Extent extent : {Extent::kWithCulprits, Extent::kOnlyChanged}) {
    const std::optional<Pieces> pieces = pieces_of(candidate, values, extent);
    if (!pieces) continue;
    // The new nodes cannot stand in for a twin of the old ones, which has more outputs.
    const Runner run_new_nodes = [&](const Case& asked) {
      return asked.graph.outputs.size() == pieces->fresh.graph.outputs.size()
                 ? run(pieces->fresh)
                 : Execution{{}, Failure{}};
    };
    try {
      Trial trial = Trial::of(pieces->old, "");
      run_and_judge(trial, run_new_nodes, context_.target_session.policy);
      return trial;
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

// The bound of a long recurrence is too wide for a verdict. Its outputs then have to agree with
// the reference as closely as those of two correct backends do.
bool CandidateJudge::is_right(const std::optional<Trial>& trial) const {
  if (!trial || trial->outcome != Outcome::kInconclusive)
    return trial && trial->outcome == Outcome::kPass;
  const auto agree = [&](const Tensor& actual, const Tensor& expected) {
    return OutputDifference(actual, expected).is_rounding(context_.target_session.policy);
  };
  return std::ranges::equal(trial->execution.outputs, trial->built.expected,
                            [&](const Tensors& actual, const Tensors& expected) {
                              return std::ranges::equal(actual, expected, agree);
                            });
}

// Why the rewritten nodes are not equivalent to the old ones. Empty if they are.
std::string CandidateJudge::objection_by_reference(RewrittenGraph& candidate) const {
  const Runner reference = [](const Case& test) {
    return Execution{evaluate_calls(test.graph, test.calls)};
  };
  const std::optional<Trial> equivalence = judge(candidate, context_.editing.values, reference);
  if (equivalence && equivalence->failed())
    return "the reference finds that it changes the results";
  if (!equivalence || !is_right(equivalence))
    return "the reference cannot tell whether it keeps the results";
  candidate.is_bit_identical = equivalence->bit_exact();
  if (context_.editing.other_shapes &&
      !is_right(judge(candidate, *context_.editing.other_shapes, reference)))
    return std::string(kNeedsFixedLengths);
  return "";
}

std::string CandidateJudge::objection_to(RewrittenGraph& candidate) const {
  const bool keeps_interface = candidate.interface_changes.empty();
  if (!keeps_interface && !context_.may_change_interface)
    return "it would change the inputs or outputs of a subgraph";
  if (candidate.needs_fixed_lengths && context_.editing.other_shapes)
    return "it would fix the lengths of an input or output; --shape allows that";
  // The reference cannot compare two graphs with different inputs or outputs, so for those this
  // goes by what the last rewrite says of itself. The rewrites before it have been compared.
  candidate.is_bit_identical =
      candidate.is_bit_identical && !candidate.rewrites.back()->changes_rounding;
  if (region(candidate.graph, in_base_).empty()) return "";
  return keeps_interface ? objection_by_reference(candidate) : "";
}

std::string CandidateJudge::failure_on_target(const RewrittenGraph& candidate) const {
  if (region(candidate.graph, in_base_).empty()) return "";
  const std::optional<Pieces> pieces =
      pieces_of(candidate, context_.editing.values, Extent::kWithCulprits);
  if (!pieces) return "no host can compute its inputs";
  const auto run_on_target = [&](Case test) {
    test.model_bytes = context_.editing.values.source().write_part(test.graph);
    return context_.target_session.run(test);
  };
  const Execution execution = run_on_target(pieces->fresh);
  if (execution.failure)
    return fmt::format("{}: {}", name_of(outcome_of(*execution.failure)),
                       gist_of(execution.failure->message));
  const bool only_removes = candidate.rewrites.back()->use != RewriteUse::kBarrier &&
                            region(candidate.graph, in_base_, Extent::kOnlyChanged).empty();
  if (execution.only_accepts || only_removes) return "";
  const std::optional<Trial> trial =
      judge(candidate, context_.editing.values, [&](const Case& test) {
        return test.graph.nodes == pieces->fresh.graph.nodes ? execution : run_on_target(test);
      });
  return is_right(trial)            ? ""
         : trial && trial->failed() ? "the target's results are still wrong"
                                    : "the target's results could not be judged";
}

}  // namespace opdiff
