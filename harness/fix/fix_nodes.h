#pragma once

#include "harness/fix/rewrites/rewrite.h"
#include "harness/judge/target_session.h"
#include "harness/model/values.h"

namespace opdiff {

struct RewrittenGraph {
  Graph graph;
  std::vector<const Rewrite*> rewrites{};  // in the order in which they were applied
  Strings interface_changes{};
  bool needs_fixed_lengths = false;
  bool is_bit_identical = true;

  [[nodiscard]] Strings rewrite_names() const;
};

// A rewrite, or a chain of them, that was not kept.
struct FailedRewrite {
  Strings names;  // empty if the reason is about the problem as a whole
  std::string reason;
  bool applies = true;

  friend bool operator==(const FailedRewrite&, const FailedRewrite&) = default;
};

// What rewriting the nodes of one problem needs.
struct RewriteContext {
  const TargetSession& target_session;
  EditContext editing;
  std::string cause;  // the id of its named cause, if it has one
  // What has mended the same fault at another place.
  std::vector<const Rewrite*> proven;
  bool may_change_interface;  // false in a subgraph or function
};

// The cheapest rewrites of the nodes with these origins that the reference finds equivalent, and
// the target runs and computes correctly. Those for the cause come first.
std::optional<RewrittenGraph> fix_nodes(const Graph& graph, const Ints& origins,
                                        const RewriteContext& context,
                                        std::vector<FailedRewrite>& tried);

// Whether any rewrite applies to a node of the graph. Nothing runs on a target.
bool has_rewrite(const Graph& graph, Values& values);

}  // namespace opdiff
