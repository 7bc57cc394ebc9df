#include "harness/triage/mend.h"

#include <algorithm>

#include "harness/judge/signature.h"
#include "harness/triage/piece.h"
#include "harness/triage/rewrites/rewrite.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/evaluator.h"

namespace opdiff {
namespace {

constexpr size_t kLongestChain = 3;
constexpr int kMostChainsTried = 40;

std::set<int64_t> origins_in(const Graph& graph) {
  std::set<int64_t> origins;
  for (const Node& node : graph.nodes) origins.insert(node.origin);
  return origins;
}

class Mender {
 public:
  Mender(const Graph& graph, const Ints& origins, const Workshop& workshop, Strings& tried)
      : base_(graph),
        in_base_(origins_in(graph)),
        culprits_(origins),
        workshop_(workshop),
        tried_(tried) {}

  std::optional<Mending> search() {
    expand({base_}, 0);
    for (int chains = 0; !queue_.empty();) {
      auto [cost, step] = std::move(*queue_.begin());
      queue_.erase(queue_.begin());
      if (!step.before->rewrites.empty() && chains >= kMostChainsTried) continue;
      std::optional<Mending> candidate = apply(*step.before, *step.rewrite);
      if (!candidate) continue;
      chains += candidate->rewrites.size() > 1 ? 1 : 0;
      const std::string objection = objection_to(*candidate);
      if (objection.empty()) return candidate;
      tried_.push_back(fmt::format("{}: {}", join(candidate->rewrites, ", then "), objection));
      if (candidate->rewrites.size() < kLongestChain) expand(std::move(*candidate), cost);
    }
    return std::nullopt;
  }

 private:
  struct Step {
    std::shared_ptr<const Mending> before;
    const Rewrite* rewrite;
  };

  void expand(Mending state, int cost) {
    const auto shared = std::make_shared<const Mending>(std::move(state));
    for (const Rewrite& rewrite : all_rewrites()) {
      if (!contains(shared->rewrites, rewrite.name))
        queue_.emplace(cost + rewrite.cost, Step{shared, &rewrite});
    }
  }

  // The culprits that are left in `graph`, with the nodes that `other` lacks.
  [[nodiscard]] Ints region(const Graph& graph, const std::set<int64_t>& in_other) const {
    Ints places;
    for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
      const Node& node = graph.nodes[place];
      if (contains(culprits_, node.origin) ||
          (!in_other.contains(node.origin) && node.op_type != "Constant"))
        places.push_back(place);
    }
    return places;
  }

  // To each node of the region that it suits. Empty if there is none.
  std::optional<Mending> apply(const Mending& before, const Rewrite& rewrite) {
    std::optional<Mending> after;
    for (const int64_t first_place : region(before.graph, in_base_)) {
      const Node& node = before.graph.nodes[first_place];
      const Graph& graph = after ? after->graph : before.graph;
      const int64_t place =
          std::ranges::find(graph.nodes, node.origin, &Node::origin) - graph.nodes.begin();
      if (!contains(rewrite.op_types, node.op_type) || place == std::ssize(graph.nodes)) continue;
      try {
        GraphEditor editor(graph, place, workshop_.values, workshop_.serial);
        rewrite.edit(editor);
        GraphEditor::Result result = std::move(editor).finish();
        if (!after) (after = before)->rewrites.emplace_back(rewrite.name);
        after->graph = std::move(result.graph);
        append(after->interface_changes, result.interface_changes);
      } catch (const Error& error) {
        if (before.rewrites.empty())
          tried_.push_back(fmt::format("{} does not apply: {}", rewrite.name, error.what()));
      }
    }
    return after;
  }

  // The old nodes, with the outputs of the new piece.
  [[nodiscard]] std::optional<Case> old_piece(const Mending& candidate, const Case& fresh,
                                              Values& values) const {
    const Ints places = region(base_, origins_in(candidate.graph));
    Strings outputs;
    for (const Port& port : fresh.graph.outputs) outputs.push_back(port.name);
    values.capture(border_of(base_, places));
    return cut_with_known(base_, places, values, outputs);
  }

  // Without the outputs that only the rewrite has, such as the spare parts of a Split.
  [[nodiscard]] std::optional<Case> new_piece(const Mending& candidate, Values& values) const {
    const Ints places = region(candidate.graph, in_base_);
    const Wiring old_wiring(base_);
    values.capture(border_of(candidate.graph, places));
    std::optional<Case> piece = cut_with_known(candidate.graph, places, values);
    if (piece)
      std::erase_if(piece->graph.outputs,
                    [&](const Port& port) { return !old_wiring.producer(port.name); });
    return piece;
  }

  // Holds what `run` gives for the new piece to the old one's bounds.
  [[nodiscard]] std::optional<Trial> held_to(const Case& old, const Case& fresh,
                                             const Runner& run) const {
    return workshop_.examination.judge(old, nullptr, [&](const Case& asked) {
      return asked.graph.outputs.size() == fresh.graph.outputs.size() ? run(fresh)
                                                                      : Execution{{}, Failure{}};
    });
  }

  [[nodiscard]] std::optional<Trial> by_reference(const Mending& candidate, Values& values) const {
    const std::optional<Case> fresh = new_piece(candidate, values);
    const std::optional<Case> old = fresh ? old_piece(candidate, *fresh, values) : std::nullopt;
    if (!old) return std::nullopt;
    return held_to(*old, *fresh, [](const Case& test) {
      return Execution{evaluate_calls(test.graph, test.calls)};
    });
  }

  // Empty if there is none.
  std::string objection_to(Mending& candidate) const {
    const bool keeps_interface = candidate.interface_changes.empty();
    if (!keeps_interface && workshop_.other_shapes)
      return "it would fix the lengths of an input or output; --shape allows that";
    if (region(candidate.graph, in_base_).empty()) return "";
    std::optional<Case> fresh = new_piece(candidate, workshop_.values);
    if (!fresh) return "no host can compute its inputs";
    const std::optional<Trial> equivalence =
        keeps_interface ? by_reference(candidate, workshop_.values) : std::nullopt;
    if (equivalence && equivalence->failed())
      return "the reference finds that it changes the results";
    // Where the reference lacks a neighbour's operator, only the rewrite's own test speaks for it.
    candidate.is_bit_identical = equivalence
                                     ? equivalence->bit_exact()
                                     : !contains(candidate.rewrites, "unrolled into primitives") &&
                                           !contains(candidate.rewrites, "Resize as MatMul");
    if (workshop_.other_shapes && equivalence) {
      const std::optional<Trial> other = by_reference(candidate, *workshop_.other_shapes);
      if (!other || other->failed())
        return "it would hold only for these lengths; --shape allows that";
    }
    fresh->model_bytes = workshop_.values.source().write_part(fresh->graph);
    Execution execution = workshop_.examination.run(*fresh);
    if (execution.failure)
      return fmt::format("{}: {}", name_of(outcome_of(*execution.failure)),
                         gist_of(execution.failure->message));
    const std::optional<Case> old =
        keeps_interface ? old_piece(candidate, *fresh, workshop_.values) : fresh;
    const std::optional<Trial> trial =
        old ? held_to(*old, *fresh, [&](const Case&) { return execution; }) : std::nullopt;
    return trial && trial->failed() ? "the target's results are still wrong" : "";
  }

  const Graph& base_;
  std::set<int64_t> in_base_;
  const Ints& culprits_;
  const Workshop& workshop_;
  Strings& tried_;
  std::multimap<int, Step> queue_;  // by cost
};

}  // namespace

std::optional<Mending> mend(const Graph& graph, const Ints& origins, const Workshop& workshop,
                            Strings& tried) {
  return Mender(graph, origins, workshop, tried).search();
}

}  // namespace opdiff
