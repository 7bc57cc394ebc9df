#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff::tfl {

// `before` is subgraph `number` of the file, and `after` is an edit of it.
struct Patch {
  std::string_view file;
  int64_t number;
  const Graph& before;
  const Graph& after;
  bool is_whole;  // otherwise `after` becomes subgraph 0, and signatures and metadata go
};

// The old file stays as it is, at the end of the new one. New tables go in front, and point into
// it. So a table that does not change keeps every field, known or not.
std::string apply(const Patch& patch);

}  // namespace opdiff::tfl
