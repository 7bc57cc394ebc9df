#include "harness/fix/fix_nodes.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "harness/model/output_difference.h"
#include "harness/model/piece.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr size_t kLongestChain = 3;
constexpr int kMostChainsTried = 40;

std::set<int64_t> origins_in(const Graph& graph) {
  std::set<int64_t> origins;
  for (const Node& node : graph.nodes) origins.insert(node.origin);
  return origins;
}

// Tries single rewrites and short chains of them, the cheapest first. The "region" of a graph is
// the nodes that a rewrite replaced or added, together with the culprits.
class RewriteSearch {
 public:
  RewriteSearch(const Graph& graph, const Ints& origins, const RewriteContext& context,
                Strings& tried)
      : base_(graph),
        base_cutter_(graph),
        in_base_(origins_in(graph)),
        culprits_(origins),
        context_(context),
        tried_(tried) {}

  std::optional<RewrittenGraph> search() {
    expand({base_}, 0);
    for (int chains = 0; !queue_.empty();) {
      auto [cost, step] = std::move(*queue_.begin());
      queue_.erase(queue_.begin());
      if (!step.before->rewrites.empty() && chains >= kMostChainsTried) continue;
      std::optional<RewrittenGraph> candidate = apply(*step.before, *step.rewrite);
      if (!candidate) continue;
      chains += candidate->rewrites.size() > 1 ? 1 : 0;
      const std::string objection = objection_to(*candidate);
      if (objection.empty()) return candidate;
      tried_.push_back(
          fmt::format("{}: {}", join(candidate->rewrite_names(), ", then "), objection));
      if (candidate->rewrites.size() < kLongestChain) expand(std::move(*candidate), cost);
    }
    return std::nullopt;
  }

 private:
  struct Step {
    std::shared_ptr<const RewrittenGraph> before;
    const Rewrite* rewrite;
  };

  void expand(RewrittenGraph state, int cost) {
    const auto shared = std::make_shared<const RewrittenGraph>(std::move(state));
    for (const Rewrite& rewrite : all_rewrites()) {
      if (!contains(shared->rewrites, &rewrite))
        queue_.emplace(cost + rewrite.cost, Step{shared, &rewrite});
    }
  }

  // Whether a region also has the culprits that a rewrite leaves as they are.
  enum class Extent { kOnlyChanged, kWithCulprits };

  // The nodes of `graph` that the other graph lacks.
  [[nodiscard]] Ints region(const Graph& graph, const std::set<int64_t>& in_other,
                            Extent extent = Extent::kWithCulprits) const {
    Ints places;
    for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
      const Node& node = graph.nodes[place];
      if ((extent == Extent::kWithCulprits && contains(culprits_, node.origin)) ||
          (!in_other.contains(node.origin) && !is_constant_node(node)))
        places.push_back(place);
    }
    return places;
  }

  // Applies the rewrite to each node of the region that it suits. Empty if it suits none.
  std::optional<RewrittenGraph> apply(const RewrittenGraph& before, const Rewrite& rewrite) {
    std::optional<RewrittenGraph> after;
    for (const int64_t first_place : region(before.graph, in_base_)) {
      const Node& node = before.graph.nodes[first_place];
      const Graph& graph = after ? after->graph : before.graph;
      const int64_t place =
          std::ranges::find(graph.nodes, node.origin, &Node::origin) - graph.nodes.begin();
      if (!contains(rewrite.op_types, node.op_type) || place == std::ssize(graph.nodes)) continue;
      try {
        GraphEditor editor(graph, place, context_.values, context_.serial);
        rewrite.edit(editor);
        GraphEditor::Result result = std::move(editor).finish();
        if (!after) (after = before)->rewrites.push_back(&rewrite);
        after->graph = std::move(result.graph);
        append(after->interface_changes, result.interface_changes);
      } catch (const Error& error) {
        if (before.rewrites.empty())
          tried_.push_back(fmt::format("{} does not apply: {}", rewrite.name, error.what()));
      }
    }
    return after;
  }

  struct Pieces {
    Case old;
    Case fresh;
  };

  // The two versions of the region, without the outputs that only the rewrite has, such as the
  // spare parts of a Split. Where the model's inputs or outputs change, both are the new version.
  [[nodiscard]] std::optional<Pieces> pieces_of(const RewrittenGraph& candidate, Values& values,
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
  [[nodiscard]] std::optional<Trial> judge(const RewrittenGraph& candidate, Values& values,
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
  [[nodiscard]] bool is_right(const std::optional<Trial>& trial) const {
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
  std::string objection_by_reference(RewrittenGraph& candidate) const {
    const Runner reference = [](const Case& test) {
      return Execution{evaluate_calls(test.graph, test.calls)};
    };
    const std::optional<Trial> equivalence = judge(candidate, context_.values, reference);
    if (equivalence && equivalence->failed())
      return "the reference finds that it changes the results";
    if (!equivalence || !is_right(equivalence))
      return "the reference cannot tell whether it keeps the results";
    candidate.is_bit_identical = equivalence->bit_exact();
    if (context_.other_shapes && !is_right(judge(candidate, *context_.other_shapes, reference)))
      return "it would hold only for these lengths; --shape allows that";
    return "";
  }

  // Why the candidate cannot be used. Empty if it can.
  std::string objection_to(RewrittenGraph& candidate) const {
    const bool keeps_interface = candidate.interface_changes.empty();
    if (!keeps_interface && context_.other_shapes)
      return "it would fix the lengths of an input or output; --shape allows that";
    // The reference cannot compare two graphs with different inputs or outputs, so for those this
    // goes by what the rewrites say of themselves.
    candidate.is_bit_identical =
        std::ranges::none_of(candidate.rewrites, &Rewrite::changes_rounding);
    if (region(candidate.graph, in_base_).empty()) return "";
    const std::optional<Pieces> pieces =
        pieces_of(candidate, context_.values, Extent::kWithCulprits);
    if (!pieces) return "no host can compute its inputs";
    if (std::string objection = keeps_interface ? objection_by_reference(candidate) : "";
        !objection.empty())
      return objection;

    const auto run_on_target = [&](Case test) {
      test.model_bytes = context_.values.source().write_part(test.graph);
      return context_.target_session.run(test);
    };
    const Execution execution = run_on_target(pieces->fresh);
    if (execution.failure)
      return fmt::format("{}: {}", name_of(outcome_of(*execution.failure)),
                         gist_of(execution.failure->message));
    if (execution.only_accepts || region(candidate.graph, in_base_, Extent::kOnlyChanged).empty())
      return "";
    const std::optional<Trial> trial = judge(candidate, context_.values, [&](const Case& test) {
      return test.graph.nodes == pieces->fresh.graph.nodes ? execution : run_on_target(test);
    });
    return is_right(trial)            ? ""
           : trial && trial->failed() ? "the target's results are still wrong"
                                      : "the target's results could not be judged";
  }

  const Graph& base_;
  PieceCutter base_cutter_;
  std::set<int64_t> in_base_;
  const Ints& culprits_;
  const RewriteContext& context_;
  Strings& tried_;
  std::multimap<int, Step> queue_;  // by cost
};

}  // namespace

Strings RewrittenGraph::rewrite_names() const {
  Strings names;
  for (const Rewrite* rewrite : rewrites) names.emplace_back(rewrite->name);
  return names;
}

std::optional<RewrittenGraph> fix_nodes(const Graph& graph, const Ints& origins,
                                        const RewriteContext& context, Strings& tried) {
  return RewriteSearch(graph, origins, context, tried).search();
}

}  // namespace opdiff
