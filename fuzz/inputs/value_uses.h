#pragma once

#include <map>

#include "reference_ops/core/graph.h"

namespace opdiff {

// What the nodes of a user's model do with one value. It decides which values opdiff may make up in
// its place, and whether it is private.
struct ValueUse {
  // It is a shape, a list of axes, a count or a condition, or a term of one.
  bool is_setting = false;
  bool is_direct_setting = false;  // and not only a term of one
  // Some setting, index or divisor is computed from it, however far on.
  bool affects_setting = false;
  // An operator or subgraph that opdiff does not know reads it, before any cast to a float.
  bool is_unknown = false;
  // Where it is an index: the shortest axis that it indexes, or 1 if that length is unknown.
  std::optional<int64_t> index_limit;
  bool is_divisor = false;
  bool is_exponent = false;
  bool may_overflow = false;  // it is added, multiplied or cast
  bool is_scale = false;
  bool is_zero_point = false;

  void merge(const ValueUse& other);
};

class ValueUses {
 public:
  explicit ValueUses(const Graph& graph);

  [[nodiscard]] ValueUse of(const std::string& name) const;

 private:
  void add_shapes(const Graph& graph);
  void add_uses(const Graph& graph);
  [[nodiscard]] ValueUse use_of_input(const Graph& graph, const Node& node, size_t slot,
                                      const ValueUse& of_results) const;
  [[nodiscard]] int64_t indexed_length(const Node& node) const;

  std::map<std::string, ValueUse> uses_;
  std::map<std::string, Shape> shapes_;  // those that the file states, with 1 for unknown lengths
};

}  // namespace opdiff
