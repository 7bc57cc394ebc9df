#pragma once

#include "harness/fix/rewrites/editor.h"

namespace opdiff {

// Another way to write one node. docs/check.md lists them.
struct Rewrite {
  std::string_view name;
  Strings op_types;
  int cost;  // roughly, what it adds to the model. A change of its inputs or outputs costs the most
  void (*edit)(GraphEditor&);
  bool changes_rounding = false;  // it computes the same real values by other arithmetic
};
using Rewrites = std::vector<Rewrite>;

const Rewrites& all_rewrites();

Rewrites attribute_rewrites();
Rewrites movement_rewrites();
Rewrites recurrent_rewrites();
Rewrites unrolling_rewrites();
Rewrites resize_rewrites();

// Of a Transpose of either format.
Ints permutation_of(const GraphEditor& editor, const Node& transpose);

}  // namespace opdiff
