#include "harness/campaign/pack.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/wiring.h"

namespace opdiff {
namespace {

bool can_be_packed(const Case& test) {
  return test.calls.size() == 1 && test.model_bytes.empty() &&
         std::ranges::none_of(test.graph.nodes, has_subgraph);
}

void add_to_pack(Case& pack, Graph part, const NamedTensors& inputs, const std::string& suffix) {
  const auto rename = [&](std::string& name) { name += name.empty() ? "" : suffix; };
  for (auto* ports : {&part.inputs, &part.outputs}) {
    for (Port& port : *ports) {
      rename(port.name);
      rename(port.alias);
      if (!port.dimensions) continue;
      for (Dimension& dimension : *port.dimensions) rename(dimension.symbol);
    }
  }
  for (Node& node : part.nodes) {
    rename(node.name);
    std::ranges::for_each(node.inputs, rename);
    std::ranges::for_each(node.outputs, rename);
    for (const char* tensors : {"intermediates", "scratch"}) {
      if (node.attributes.contains(tensors))
        std::ranges::for_each(std::get<Strings>(node.attributes.at(tensors)), rename);
    }
  }
  Graph& graph = pack.graph;
  for (const Variable& variable : part.variables)
    graph.variables.push_back({variable.name + suffix, variable.updated + suffix});
  for (const auto& [name, tensor] : part.constants) graph.constants.emplace(name + suffix, tensor);
  for (const auto& [name, declared] : part.declared)
    graph.declared.emplace(name + suffix, declared);
  for (const auto& [name, tensor] : inputs) pack.calls[0].emplace(name + suffix, tensor);
  append(graph.inputs, std::move(part.inputs));
  append(graph.outputs, std::move(part.outputs));
  append(graph.nodes, std::move(part.nodes));
}

class Packer {
 public:
  Packer(const std::vector<const Case*>& cases, Target& target, Seconds timeout)
      : results(cases.size()), cases_(cases), target_(target), timeout_(timeout) {}

  void run(std::span<const size_t> members) {
    if (members.size() == 1) {
      results[members[0]] = {target_.execute(*cases_[members[0]], timeout_), true};
      return;
    }
    const Graph& first = cases_[members[0]]->graph;
    Case pack{{first.opset, {}, {}, {}, {}, first.format}, {{}}};
    for (const size_t k : members)
      add_to_pack(pack, cases_[k]->graph, cases_[k]->calls[0], fmt::format("_c{}", k));
    const Execution whole = target_.execute(pack, timeout_);
    const size_t outputs = whole.failure ? 0 : whole.outputs.at(0).size();
    if (whole.failure || !whole.limitation.empty() ||
        (outputs > 0 && outputs != pack.graph.outputs.size())) {
      run(members.first(members.size() / 2));
      return run(members.subspan(members.size() / 2));
    }
    auto next = whole.outputs[0].begin();
    for (const size_t k : members) {
      const auto own =
          std::exchange(next, next + (outputs > 0 ? std::ssize(cases_[k]->graph.outputs) : 0));
      results[k] = {{{Tensors(own, next)}, {}, {}, whole.only_accepts}, false};
    }
  }

  std::vector<EarlierRun> results;

 private:
  const std::vector<const Case*>& cases_;
  Target& target_;
  Seconds timeout_;
};

}  // namespace

std::vector<EarlierRun> run_packed(const std::vector<const Case*>& cases, Target& target,
                                   Seconds timeout) {
  Packer packer(cases, target, timeout);
  std::map<int, std::vector<size_t>> by_opset;
  for (size_t k = 0; k < cases.size(); ++k) {
    if (can_be_packed(*cases[k])) {
      by_opset[cases[k]->graph.opset].push_back(k);
    } else {
      packer.run({&k, 1});
    }
  }
  for (const auto& group : by_opset) packer.run(group.second);
  return std::move(packer.results);
}

}  // namespace opdiff
