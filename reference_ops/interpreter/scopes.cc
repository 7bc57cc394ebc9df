#include "reference_ops/interpreter/scopes.h"

#include "reference_ops/core/wiring.h"

namespace opdiff {

Strings captured_by(const Node& node) {
  Strings names;
  for (const auto& attribute : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&attribute.second))
      append(names, outer_reads_of(**subgraph));
  }
  return names;
}

std::vector<Strings> last_uses(const Graph& graph) {
  std::set<std::string, std::less<>> needed{""};
  for (const Port& port : graph.outputs) needed.insert(port.name);
  for (const Variable& variable : graph.variables) needed.insert(variable.updated);
  std::vector<Strings> last(graph.nodes.size());
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    Strings& names = last[place] = reads_of(graph.nodes[place]);
    append(names, graph.nodes[place].outputs);
    std::erase_if(names, [&](const std::string& name) { return !needed.insert(name).second; });
  }
  return last;
}

}  // namespace opdiff
