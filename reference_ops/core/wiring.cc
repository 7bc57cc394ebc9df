#include "reference_ops/core/wiring.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff {

Strings reads_of(const Node& node) {
  Strings names = node.inputs;
  std::erase(names, "");
  for (const auto& attribute : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&attribute.second))
      append(names, outer_reads_of(**subgraph));
  }
  return names;
}

Strings outer_reads_of(const Graph& graph) {
  if (graph.format == Format::kTflite) return {};
  std::set<std::string, std::less<>> known;
  for (const Port& port : graph.inputs) known.insert(port.name);
  for (const auto& constant : graph.constants) known.insert(constant.first);
  known.insert(graph.opaque.begin(), graph.opaque.end());
  for (const Node& node : graph.nodes) known.insert(node.outputs.begin(), node.outputs.end());
  Strings names;
  for (const Node& node : graph.nodes) append(names, reads_of(node));
  for (const Port& port : graph.outputs) names.push_back(port.name);
  std::erase_if(names, [&](const std::string& name) { return !known.insert(name).second; });
  return names;
}

bool is_fully_known(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    for (const auto& attribute : node.attributes) {
      const auto* subgraph = std::get_if<Subgraph>(&attribute.second);
      if (subgraph ? !is_fully_known(**subgraph)
                   : std::holds_alternative<OtherAttribute>(attribute.second))
        return false;
    }
  }
  return graph.opaque.empty();
}

std::vector<Node> in_order_of_use(std::vector<Node> nodes) {
  std::map<std::string_view, size_t> producers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].outputs) producers.emplace(name, i);
  }
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<size_t> awaited(nodes.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : reads_of(nodes[i])) {
      if (!producers.contains(name)) continue;
      readers[producers.at(name)].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0) ready.insert(i);
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(nodes[next]));
    for (const size_t reader : readers[next]) {
      if (--awaited[reader] == 0) ready.insert(reader);
    }
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (awaited[i] > 0) sorted.push_back(std::move(nodes[i]));
  }
  return sorted;
}

Wiring::Wiring(const Graph& graph) {
  for (int64_t k = 0; k < std::ssize(graph.nodes); ++k) {
    for (const std::string& name : reads_of(graph.nodes[k])) readers_[name].push_back(k);
    for (const std::string& name : graph.nodes[k].outputs) {
      if (!name.empty()) producers_.emplace(name, k);
    }
  }
}

std::optional<int64_t> Wiring::producer(const std::string& name) const {
  const auto found = producers_.find(name);
  return found == producers_.end() ? std::nullopt : std::optional(found->second);
}

const Ints& Wiring::readers(const std::string& name) const {
  static const Ints none;
  const auto found = readers_.find(name);
  return found == readers_.end() ? none : found->second;
}

}  // namespace opdiff
