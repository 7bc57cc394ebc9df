#pragma once

#include "harness/fix/fix_nodes.h"

namespace opdiff {

// Decides whether a rewritten graph may take the place of the one with the failing nodes. The
// "region" of a graph is the nodes that a rewrite replaced or added, together with the culprits.
class CandidateJudge {
 public:
  // All three must outlive this. The culprits are given by their origins.
  CandidateJudge(const Graph& base, const Ints& culprits, const RewriteContext& context);

  // The places of the region in a rewritten graph, or of the culprits in the base.
  [[nodiscard]] Ints region_of(const Graph& graph) const { return region(graph, in_base_); }
  // Why the candidate cannot stand for the base on any target. Empty if it can, and its
  // `is_bit_identical` is then set.
  std::string objection_to(RewrittenGraph& candidate) const;
  // How the target fails on such a candidate. Empty if it does not.
  [[nodiscard]] std::string failure_on_target(const RewrittenGraph& candidate) const;

 private:
  // Whether a region also has the culprits that a rewrite leaves as they are.
  enum class Extent { kOnlyChanged, kWithCulprits };
  struct Pieces {
    Case old;
    Case fresh;
  };

  [[nodiscard]] Ints region(const Graph& graph, const std::set<int64_t>& in_other,
                            Extent extent = Extent::kWithCulprits) const;
  [[nodiscard]] std::optional<Pieces> pieces_of(const RewrittenGraph& candidate, Values& values,
                                                Extent extent) const;
  [[nodiscard]] std::optional<Trial> judge(const RewrittenGraph& candidate, Values& values,
                                           const Runner& run) const;
  [[nodiscard]] bool is_right(const std::optional<Trial>& trial) const;
  std::string objection_by_reference(RewrittenGraph& candidate) const;

  const Graph& base_;
  PieceCutter base_cutter_;
  std::set<int64_t> in_base_;
  const Ints& culprits_;
  const RewriteContext& context_;
};

}  // namespace opdiff
