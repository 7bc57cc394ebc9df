#pragma once

#include "harness/model/target_session.h"
#include "harness/model/values.h"

namespace opdiff {

struct RewrittenGraph {
  Graph graph;
  Strings rewrites{};
  Strings interface_changes{};
  bool is_bit_identical = true;
};

// One model's nodes, while `fix` works on them.
struct RewriteContext {
  const TargetSession& target_session;
  Values& values;
  Values*
      other_shapes;  // the same model with other symbolic lengths, which a rewrite must suit too
  int64_t& serial;
};

// The cheapest rewrites of the nodes with these origins that the reference finds equivalent, and
// the target runs and computes correctly. `tried` gets a line for each attempt that failed.
std::optional<RewrittenGraph> fix_nodes(const Graph& graph, const Ints& origins,
                                        const RewriteContext& context, Strings& tried);

}  // namespace opdiff
