#include "harness/fix/fix_nodes.h"

#include <algorithm>

#include "harness/fix/candidate_judge.h"
#include "harness/model/model_check.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr size_t kLongestChain = 3;
constexpr int kMostChainsTried = 40;
constexpr size_t kMostPlacesOfABarrier = 12;
// More than any chain costs, so that a preferred rewrite comes before all others.
constexpr int kPreference = 1000;

// Tries single rewrites and short chains of them, the cheapest first.
class RewriteSearch {
 public:
  RewriteSearch(const Graph& graph, const Ints& origins, const RewriteContext& context,
                std::vector<FailedRewrite>& tried)
      : base_(graph), judge_(graph, origins, context), context_(context), tried_(tried) {}

  std::optional<RewrittenGraph> search() {
    const std::string title = node_title(base_.nodes.at(judge_.region_of(base_).at(0)));
    expand({base_});
    for (int chains = 0; !queue_.empty();) {
      if (context_.target_session.is_out_of_time()) {
        tried_.push_back({{}, "the time limit was reached; --time raises it"});
        break;
      }
      const Step step = std::move(queue_.begin()->second);
      queue_.erase(queue_.begin());
      if (!step.before->rewrites.empty() && chains >= kMostChainsTried) continue;
      std::optional<RewrittenGraph> candidate = apply(step);
      if (!candidate) continue;
      if (!is_new(*candidate)) continue;
      context_.target_session.show_progress(
          fmt::format("trying for {}: {}", title, join(candidate->rewrite_names(), ", then ")));
      // No further rewrite makes up for one that changes the results.
      if (const std::string objection = judge_.objection_to(*candidate); !objection.empty()) {
        record({candidate->rewrite_names(), objection});
        continue;
      }
      chains += candidate->rewrites.size() > 1 ? 1 : 0;
      const std::string failure = judge_.failure_on_target(*candidate);
      if (failure.empty()) return candidate;
      record({candidate->rewrite_names(), failure});
      // After a change of the inputs or outputs, the reference could not judge another rewrite.
      if (candidate->rewrites.size() < kLongestChain && step.rewrite->use != RewriteUse::kBarrier &&
          joins_chains(*step.rewrite) && candidate->interface_changes.empty())
        expand(std::move(*candidate));
    }
    return std::nullopt;
  }

 private:
  struct Step {
    std::shared_ptr<const RewrittenGraph> before;
    const Rewrite* rewrite;
    Ints places;  // in `before`, of the nodes to rewrite
  };

  [[nodiscard]] bool is_for_cause(const Rewrite& rewrite) const {
    return std::ranges::any_of(rewrite.causes, [&](const std::string& word) {
      return context_.cause.find(word) != std::string::npos;
    });
  }
  [[nodiscard]] bool joins_chains(const Rewrite& rewrite) const {
    return rewrite.use != RewriteUse::kForCause || is_for_cause(rewrite);
  }

  // False if the same rewrites have been tried in another order. A barrier has several places.
  bool is_new(const RewrittenGraph& candidate) {
    return candidate.rewrites.back()->use == RewriteUse::kBarrier ||
           seen_.emplace(candidate.rewrites.begin(), candidate.rewrites.end()).second;
  }

  void record(FailedRewrite failed) {
    if (!contains(tried_, failed)) tried_.push_back(std::move(failed));
  }

  // A chain gets no preference for a rewrite that has failed alone.
  void expand(RewrittenGraph state) {
    int cost_so_far = 0;
    for (const Rewrite* rewrite : state.rewrites) cost_so_far += rewrite->cost;
    const auto before = std::make_shared<const RewrittenGraph>(std::move(state));
    const Ints region = judge_.region_of(before->graph);
    const bool is_chain = !before->rewrites.empty();
    for (const Rewrite& rewrite : all_rewrites()) {
      if (contains(before->rewrites, &rewrite) || (is_chain && !joins_chains(rewrite))) continue;
      const int cost = cost_so_far + rewrite.cost - (is_for_cause(rewrite) ? kPreference : 0) -
                       (contains(context_.proven, &rewrite) ? 2 * kPreference : 0);
      if (rewrite.use == RewriteUse::kBarrier) {
        // Barriers that part a layer's own primitives would mend nothing, and take long to try.
        if (region.size() < 2 || (is_chain && region.size() > kMostPlacesOfABarrier)) continue;
        for (size_t k = 1;
             !is_chain && region.size() > 2 && k < std::min(region.size(), kMostPlacesOfABarrier);
             ++k)
          queue_.emplace(cost, Step{before, &rewrite, {region[k]}});
      }
      queue_.emplace(cost, Step{before, &rewrite, region});
    }
  }

  // Applies the rewrite to each of the step's nodes that it suits. Empty if it suits none.
  std::optional<RewrittenGraph> apply(const Step& step) {
    const RewrittenGraph& before = *step.before;
    const Rewrite& rewrite = *step.rewrite;
    std::set<int64_t> suspects;
    for (const int64_t place : judge_.region_of(before.graph))
      suspects.insert(before.graph.nodes[place].origin);
    EditContext editing = context_.editing;
    editing.is_suspect = [&](const Node& node) { return suspects.contains(node.origin); };
    std::optional<RewrittenGraph> after;
    std::string why_not;
    for (const int64_t first_place : step.places) {
      const Node& node = before.graph.nodes[first_place];
      if (!rewrite.suits(node) || context_.target_session.is_out_of_time()) continue;
      const Graph& graph = after ? after->graph : before.graph;
      const int64_t place =
          std::ranges::find(graph.nodes, node.origin, &Node::origin) - graph.nodes.begin();
      if (place == std::ssize(graph.nodes)) continue;
      try {
        GraphEditor editor(graph, place, editing);
        rewrite.edit(editor);
        GraphEditor::Result result = std::move(editor).finish();
        if (!after) (after = before)->rewrites.push_back(&rewrite);
        after->graph = std::move(result.graph);
        append(after->interface_changes, result.interface_changes);
        after->needs_fixed_lengths = after->needs_fixed_lengths || result.needs_fixed_lengths;
      } catch (const Error& error) {
        if (error.what() != kNoSuchPattern) why_not = error.what();
      }
    }
    // A barrier that has no place at one node may have one at the next.
    if (!after && !why_not.empty() && before.rewrites.empty() &&
        step.places.size() == suspects.size())
      record({{std::string(rewrite.name)}, why_not, why_not == kNeedsFixedLengths});
    return after;
  }

  const Graph& base_;
  CandidateJudge judge_;
  const RewriteContext& context_;
  std::vector<FailedRewrite>& tried_;
  std::set<std::set<const Rewrite*>> seen_;
  std::multimap<int, Step> queue_;  // by cost
};

}  // namespace

Strings RewrittenGraph::rewrite_names() const {
  Strings names;
  for (const Rewrite* rewrite : rewrites) names.emplace_back(rewrite->name);
  return names;
}

std::optional<RewrittenGraph> fix_nodes(const Graph& graph, const Ints& origins,
                                        const RewriteContext& context,
                                        std::vector<FailedRewrite>& tried) {
  return RewriteSearch(graph, origins, context, tried).search();
}

bool has_rewrite(const Graph& graph, Values& values) {
  int64_t serial = 0;
  for (int64_t place = 0; place < std::ssize(graph.nodes); ++place) {
    for (const Rewrite& rewrite : all_rewrites()) {
      if (!rewrite.suits(graph.nodes[place])) continue;
      try {
        GraphEditor editor(graph, place, {values, serial});
        rewrite.edit(editor);
        return true;
      } catch (const Error&) {
        continue;
      }
    }
  }
  return false;
}

}  // namespace opdiff
