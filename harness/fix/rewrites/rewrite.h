#pragma once

#include "harness/fix/rewrites/editor.h"

namespace opdiff {

enum class RewriteUse {
  kGeneral,
  kForCause,  // it takes part in chains only where its cause is the named one
  kBarrier,   // it parts two nodes. It is tried at one place at a time, and ends a chain
};

// Stands for the cause where nodes are wrong together, and each is right alone.
constexpr std::string_view kWrongFusion = "wrong_fusion";

// Why a rewrite of a pattern does not apply to most nodes. It is not worth telling.
constexpr std::string_view kNoSuchPattern = "it is no part of that pattern";

// Another way to write one node. docs/check.md lists them.
struct Rewrite {
  std::string_view name;
  Strings op_types;  // empty: any
  int cost;  // roughly, what it adds to the model. A change of its inputs or outputs costs the most
  void (*edit)(GraphEditor&);
  bool changes_rounding = false;  // it computes the same real values by other arithmetic
  // It is tried first if the id of the fault's named cause holds one of these words.
  Strings causes{};
  RewriteUse use = RewriteUse::kGeneral;

  [[nodiscard]] bool suits(const Node& node) const {
    return op_types.empty() || contains(op_types, node.op_type);
  }
};
using Rewrites = std::vector<Rewrite>;

const Rewrites& all_rewrites();

Rewrites attribute_rewrites();
Rewrites movement_rewrites();
Rewrites recurrent_rewrites();
Rewrites unrolling_rewrites();
Rewrites scan_rewrites();
Rewrites resize_rewrites();
Rewrites barrier_rewrites();
Rewrites bias_rewrites();
Rewrites padding_rewrites();
Rewrites conv_rewrites();
Rewrites expanding_rewrites();
Rewrites contracting_rewrites();
Rewrites arithmetic_rewrites();

// Of a Transpose of either format.
Ints permutation_of(const GraphEditor& editor, const Node& transpose);

}  // namespace opdiff
