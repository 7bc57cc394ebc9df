#include "targets/formats/tflite/resources.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/wiring.h"
#include "reference_ops/ops/recurrent/tflite/states.h"

namespace opdiff::tfl {
namespace {

Node bookkeeping(std::string_view op, Strings inputs, Strings outputs, Attributes attributes = {}) {
  return {fmt::format("{}{}", kTflitePrefix, op),
          std::move(inputs),
          std::move(outputs),
          std::move(attributes),
          "",
          -1,
          1};
}

Node handle_for(Graph& graph, const std::string& handle) {
  graph.declared[handle].is_resource = true;
  return bookkeeping("VAR_HANDLE", {}, {handle},
                     {{"container", std::string()}, {"shared_name", handle}});
}

}  // namespace

Graph with_resource_variables(Graph graph) {
  const Wiring wiring(graph);
  Graph start{graph.opset, {}, {}, {}, {}, Format::kTflite};
  std::vector<Node> first;
  std::vector<Node> last;
  std::erase_if(graph.variables, [&](const Variable& variable) {
    const std::optional<int64_t> writer = wiring.producer(variable.updated);
    if (!writer || !state_slots(graph.nodes[*writer]).empty()) return false;
    const std::string handle = variable.name + "/resource";
    graph.declared.at(variable.updated).origin = graph.declared.at(variable.name).origin = -1;
    start.declared[variable.name] = graph.declaration(variable.name);
    const Declaration& declared = graph.declaration(variable.name);
    // A real zero is the zero point of a quantised state.
    const Ints& zero_points = declared.quantization.zero_points;
    const Ints zeros(element_count(declared.shape), zero_points.empty() ? 0 : zero_points[0]);
    start.constants.emplace(variable.name,
                            info(declared.type).is_float()
                                ? Tensor(declared.type, declared.shape)
                                : Tensor::from_ints(declared.type, declared.shape, zeros));
    append(start.nodes, {handle_for(start, handle),
                         bookkeeping("ASSIGN_VARIABLE", {handle, variable.name}, {})});
    append(first,
           {handle_for(graph, handle), bookkeeping("READ_VARIABLE", {handle}, {variable.name})});
    last.push_back(bookkeeping("ASSIGN_VARIABLE", {handle, variable.updated}, {}));
    return true;
  });
  if (first.empty()) return graph;
  first.insert(first.begin(),
               bookkeeping("CALL_ONCE", {}, {},
                           {{"init", std::make_shared<const Graph>(std::move(start))}}));
  graph.nodes.insert(graph.nodes.begin(), first.begin(), first.end());
  append(graph.nodes, std::move(last));
  return graph;
}

}  // namespace opdiff::tfl
