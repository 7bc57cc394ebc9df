#pragma once

#include "harness/fix/rewrites/rewrite.h"
#include "harness/judge/target_session.h"
#include "harness/model/values.h"

namespace opdiff {

struct RewrittenGraph {
  Graph graph;
  std::vector<const Rewrite*> rewrites{};  // in the order in which they were applied
  Strings interface_changes{};
  bool is_bit_identical = true;

  [[nodiscard]] Strings rewrite_names() const;
};

// What rewriting the nodes of one model needs.
struct RewriteContext {
  const TargetSession& target_session;
  Values& values;
  // The same model with other symbolic lengths, which a rewrite must suit too. May be null.
  Values* other_shapes;
  int64_t& serial;  // numbers the new values, so that their names are unique
};

// The cheapest rewrites of the nodes with these origins that the reference finds equivalent, and
// the target runs and computes correctly. `tried` gets a line for each attempt that failed.
std::optional<RewrittenGraph> fix_nodes(const Graph& graph, const Ints& origins,
                                        const RewriteContext& context, Strings& tried);

}  // namespace opdiff
