#pragma once

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/graph.h"

namespace opdiff {

// The node's inputs, and what its subgraphs read from outside. None is empty.
Strings reads_of(const Node& node);
// What the graph reads and does not define, in the order of first use.
Strings outer_reads_of(const Graph& graph);
// Sorts nodes topologically, with any that lie on a cycle last. Graph editors leave nodes unsorted,
// and runtimes accept that.
std::vector<Node> in_order_of_use(std::vector<Node> nodes);
// False if the graph has an attribute or a tensor that only its original file can hold.
bool is_fully_known(const Graph& graph);

// The node that produces each value and the nodes that read it, as indices into a graph's nodes.
class Wiring {
 public:
  explicit Wiring(const Graph& graph);

  [[nodiscard]] std::optional<int64_t> producer(const std::string& name) const;
  [[nodiscard]] const Ints& readers(const std::string& name) const;

 private:
  std::map<std::string, int64_t, std::less<>> producers_;
  std::map<std::string, Ints, std::less<>> readers_;
};

inline bool has_subgraph(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    return std::holds_alternative<Subgraph>(attribute.second);
  });
}

inline bool has_port(const std::vector<Port>& ports, std::string_view name) {
  return std::ranges::find(ports, name, &Port::name) != ports.end();
}

}  // namespace opdiff
