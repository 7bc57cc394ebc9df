#include "harness/model/reduce.h"

#include <algorithm>

#include "fuzz/case/keys.h"
#include "harness/diagnose/diagnose.h"
#include "harness/model/host_trial.h"
#include "harness/model/shrink_subgraph.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kMostReductions = 500;

class Reducer {
 public:
  Reducer(Values& values, const TargetSession& target_session)
      : graph_(values.graph()), values_(values), target_session_(target_session) {}

  // Empty if the nodes cannot be cut out.
  std::optional<Culprit> attempt(const Ints& nodes) {
    if (nodes.empty() || target_session_.is_out_of_time()) return std::nullopt;
    target_session_.show_progress(fmt::format("running {} of the model's nodes", nodes.size()));
    std::optional<Case> piece = values_.cut(nodes);
    if (!piece) return std::nullopt;
    Execution execution = target_session_.run(*piece);
    piece->model_bytes = std::string();
    execution.outputs.clear();
    return Culprit{nodes, Trial::without_reference(std::move(*piece), std::move(execution))};
  }

  // Removes every node that the failure does not need.
  Culprit reduce(Culprit culprit) {
    const Failure wanted = culprit.trial.execution.failure.value();
    const auto is_alike = fails_like(wanted);
    const auto keeps_failing = [&](const Ints& nodes) {
      std::optional<Culprit> smaller = attempt(nodes);
      if (!smaller || !is_alike(smaller->trial.execution)) return false;
      culprit = std::move(*smaller);
      return true;
    };
    // A fallback tells which node was left to the CPU, so that node is tried alone first.
    if (const Ints left = left_to_cpu(culprit);
        wanted.kind == Failure::Kind::kFallback && !left.empty() && keeps_failing({left[0]}))
      return culprit;
    fewest_nodes(culprit.nodes, keeps_failing);
    return culprit;
  }

  // Chooses the one node of the culprit that the search goes on without. The others stay, since
  // they may have problems of their own. A node that fails alone is chosen first, and added to
  // `found`.
  int64_t node_to_drop(const Culprit& culprit, std::vector<Culprit>& found) {
    for (const int64_t place : culprit.nodes.size() > 1 && culprit.nodes.size() <= kMostTriedAlone
                                   ? culprit.nodes
                                   : Ints{}) {
      std::optional<Culprit> alone = attempt({place});
      if (!alone || !alone->trial.failed()) continue;
      found.push_back(std::move(*alone));
      return place;
    }
    return std::ranges::max(culprit.nodes, {}, [&](int64_t place) {
      return std::ranges::find(core_families(), family_of_operator(graph_.nodes[place].op_type)) -
             core_families().begin();
    });
  }

  // Runs each node of the culprit's operator alone, and takes those that fail alike out of `rest`.
  // Reducing the rest again for each of them would take time that grows with the square of the
  // model's size.
  void drop_like_nodes(const Culprit& culprit, Ints& rest, std::vector<Culprit>& found) {
    if (culprit.nodes.size() > 1) return;
    const auto is_alike = fails_like(culprit.trial.execution.failure.value());
    std::erase_if(rest, [&](int64_t place) {
      if (graph_.nodes[place].op_type != graph_.nodes[culprit.nodes[0]].op_type) return false;
      std::optional<Culprit> alone = attempt({place});
      if (!alone || !is_alike(alone->trial.execution)) return false;
      found.push_back(std::move(*alone));
      return true;
    });
  }

 private:
  static constexpr size_t kMostTriedAlone = 8;

  static Ints left_to_cpu(const Culprit& culprit) {
    Ints left;
    for (const Placement::Entry& entry : culprit.trial.execution.placement.nodes) {
      if (!entry.delegated && entry.subgraph == 0 && entry.node < std::ssize(culprit.nodes))
        left.push_back(culprit.nodes[entry.node]);
    }
    return left;
  }

  const Graph& graph_;
  Values& values_;
  const TargetSession& target_session_;
};

// Empty unless the piece deviates from the host's values in this way.
std::optional<Trial> compare_piece_with_host(const Ints& nodes, Deviation::Kind kind,
                                             Values& values, const TargetSession& target_session) {
  std::optional<Case> piece = nodes.empty() ? std::nullopt : values.cut(nodes);
  if (!piece) return std::nullopt;
  piece->calls.resize(1);
  Tensors expected;
  for (const Port& port : piece->graph.outputs) {
    if (!values.find(port.name)) return std::nullopt;
    expected.push_back(*values.find(port.name));
  }
  Execution execution = target_session.run(*piece);
  Trial trial = held_to_host(std::move(*piece), std::move(execution), {expected});
  std::erase_if(trial.deviations, [&](const Deviation& each) { return each.kind != kind; });
  return trial.deviations.empty() ? std::nullopt : std::optional(std::move(trial));
}

}  // namespace

std::vector<Culprit> find_culprits(Values& values, const Case& whole, const Execution& failed,
                                   const TargetSession& target_session, bool& is_complete) {
  const Graph& graph = values.graph();
  Reducer reducer(values, target_session);
  std::vector<Culprit> found;
  Ints rest = iota(std::ssize(graph.nodes));
  std::optional<Culprit> failing =
      Culprit{rest, Trial::without_reference({whole.graph, whole.calls}, failed)};
  for (int reductions = 0; failing && failing->trial.failed() && reductions < kMostReductions;
       ++reductions) {
    const Culprit culprit = found.emplace_back(reducer.reduce(std::move(*failing)));
    // Where no part fails alone, the cause is in the model as a whole.
    if (culprit.nodes.size() == graph.nodes.size() && rest.size() > 2) break;
    std::erase(rest, reducer.node_to_drop(culprit, found));
    reducer.drop_like_nodes(culprit, rest, found);
    failing = reducer.attempt(rest);
    // If nothing can compute a dropped node, the nodes after it have no inputs, and are dropped
    // too.
    for (; !failing && !rest.empty(); failing = reducer.attempt(rest)) {
      const size_t dropped = std::erase_if(
          rest, [&](int64_t place) { return !values.cutter().cut_with_known({place}, values); });
      is_complete = false;
      if (dropped == 0) break;
    }
  }
  std::ranges::stable_sort(found, {}, &Culprit::nodes);
  is_complete = is_complete && (rest.empty() || (failing && !failing->trial.failed()));
  return found;
}

std::optional<Culprit> find_deviating_nodes(Ints nodes, Deviation::Kind kind, Values& values,
                                            const TargetSession& target_session) {
  std::optional<Culprit> smallest;
  const auto deviate = [&](const Ints& some) {
    std::optional<Trial> trial = compare_piece_with_host(some, kind, values, target_session);
    if (trial) smallest = Culprit{some, std::move(*trial)};
    return trial.has_value();
  };
  if (deviate(nodes)) fewest_nodes(std::move(nodes), deviate);
  return smallest;
}

}  // namespace opdiff
