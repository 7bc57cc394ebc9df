#include "harness/model/reduce.h"

#include <algorithm>

#include "fuzz/case/keys.h"
#include "harness/model/piece.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kMostReductions = 500;

class Reducer {
 public:
  Reducer(const Graph& graph, Values& values, const TargetSession& target_session)
      : graph_(graph), values_(values), target_session_(target_session) {}

  // Empty if the nodes cannot be cut out.
  std::optional<Culprit> attempt(const Ints& nodes) {
    std::optional<Case> piece = nodes.empty() ? std::nullopt : values_.cut(nodes);
    if (!piece) return std::nullopt;
    Execution execution = target_session_.run(*piece);
    piece->model_bytes = std::string();
    execution.outputs.clear();
    return Culprit{nodes, std::move(*piece), std::move(execution)};
  }

  // To the nodes without which the failure would not stay the same.
  Culprit reduce(Culprit culprit) {
    const Failure wanted = culprit.execution.failure.value_or(Failure{});
    const auto keeps_failing = [&](const Ints& nodes) {
      std::optional<Culprit> smaller = attempt(nodes);
      if (!smaller || !fails_alike(smaller->execution.failure, wanted)) return false;
      culprit = std::move(*smaller);
      return true;
    };
    if (const Ints left = left_to_cpu(culprit);
        wanted.kind == Failure::Kind::kFallback && !left.empty() && keeps_failing({left[0]}))
      return culprit;
    fewest_nodes(culprit.nodes, keeps_failing);
    return culprit;
  }

  // The node to go on without. Of several, the others may have problems of their own.
  int64_t node_to_drop(const Culprit& culprit, std::vector<Culprit>& found) {
    for (const int64_t place : culprit.nodes.size() > 1 && culprit.nodes.size() <= kMostTriedAlone
                                   ? culprit.nodes
                                   : Ints{}) {
      std::optional<Culprit> alone = attempt({place});
      if (!alone || !alone->execution.failure) continue;
      found.push_back(std::move(*alone));
      return place;
    }
    return std::ranges::max(culprit.nodes, {}, [&](int64_t place) {
      return std::ranges::find(core_families(), family_of_operator(graph_.nodes[place].op_type)) -
             core_families().begin();
    });
  }

  // Runs each node of the culprit's operator alone, and takes those that fail alike out of `rest`.
  // Reducing the rest again for each of them would take time by the square of the model's size.
  void drop_like_nodes(const Culprit& culprit, Ints& rest, std::vector<Culprit>& found) {
    if (culprit.nodes.size() > 1) return;
    std::erase_if(rest, [&](int64_t place) {
      if (graph_.nodes[place].op_type != graph_.nodes[culprit.nodes[0]].op_type) return false;
      std::optional<Culprit> alone = attempt({place});
      if (!alone ||
          !fails_alike(alone->execution.failure, culprit.execution.failure.value_or(Failure{})))
        return false;
      found.push_back(std::move(*alone));
      return true;
    });
  }

 private:
  static constexpr size_t kMostTriedAlone = 8;

  static Ints left_to_cpu(const Culprit& culprit) {
    Ints left;
    for (const Placement::Entry& entry : culprit.execution.placement.nodes) {
      if (!entry.delegated && entry.subgraph == 0 && entry.node < std::ssize(culprit.nodes))
        left.push_back(culprit.nodes[entry.node]);
    }
    return left;
  }

  const Graph& graph_;
  Values& values_;
  const TargetSession& target_session_;
};

}  // namespace

Ints fewest_nodes(Ints nodes, const std::function<bool(const Ints&)>& still_fail) {
  for (int64_t run = (std::ssize(nodes) + 1) / 2; run > 0;
       run = std::min(run / 2, (std::ssize(nodes) + 1) / 2)) {
    // From the end, where no values have to be captured for what stays.
    for (int64_t end = std::ssize(nodes); end > 0; end -= run) {
      Ints fewer = nodes;
      fewer.erase(fewer.begin() + std::max<int64_t>(0, end - run), fewer.begin() + end);
      if (!fewer.empty() && still_fail(fewer)) nodes = std::move(fewer);
    }
  }
  return nodes;
}

std::vector<Culprit> find_culprits(const Graph& graph, Values& values, const Case& whole,
                                   const Execution& failed, const TargetSession& target_session,
                                   bool& is_complete) {
  Reducer reducer(graph, values, target_session);
  std::vector<Culprit> found;
  Ints rest = iota(std::ssize(graph.nodes));
  std::optional<Culprit> failing = Culprit{rest, {whole.graph, whole.calls}, failed};
  for (int reductions = 0; failing && failing->execution.failure && reductions < kMostReductions;
       ++reductions) {
    const Culprit culprit = found.emplace_back(reducer.reduce(std::move(*failing)));
    // Where no part fails alone, the cause is in the model as a whole.
    if (culprit.nodes.size() == graph.nodes.size() && rest.size() > 2) break;
    std::erase(rest, reducer.node_to_drop(culprit, found));
    reducer.drop_like_nodes(culprit, rest, found);
    failing = reducer.attempt(rest);
    // What follows a node that nothing can compute has no inputs.
    for (; !failing && !rest.empty(); failing = reducer.attempt(rest)) {
      const size_t dropped = std::erase_if(
          rest, [&](int64_t place) { return !values.cutter().cut_with_known({place}, values); });
      is_complete = false;
      if (dropped == 0) break;
    }
  }
  std::ranges::stable_sort(found, {}, &Culprit::nodes);
  is_complete = is_complete && (rest.empty() || (failing && !failing->execution.failure));
  return found;
}

}  // namespace opdiff
