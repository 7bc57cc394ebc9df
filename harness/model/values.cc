#include "harness/model/values.h"

#include <algorithm>

#include "fuzz/inputs/made_up_values.h"
#include "harness/diagnose/signature.h"
#include "harness/model/piece.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

Values::Values(const ModelSource& source, const Graph& graph, const NamedTensors& inputs,
               std::vector<Runner> hosts)
    : source_(&source),
      graph_(graph),
      cutter_(graph_),
      wiring_(cutter_.wiring()),
      hosts_(std::move(hosts)),
      known_(bind_inputs(graph, inputs)),
      beyond_(hosts_.size()) {
  for (const auto& constant : graph.constants) {
    if (!inputs.contains(constant.first)) fixed_.insert(constant.first);
  }
  for (const Node& node : graph.nodes) {
    const Strings reads = reads_of(node);
    const bool is_constant = is_constant_node(node);
    const bool varies = is_nondeterministic(node) || (reads.empty() && !is_constant);
    const bool follows = !varies && std::ranges::all_of(reads, [&](const std::string& name) {
      return is_fixed(name);
    });
    if (follows || has_property(node, OpProperty::kReadsOnlyShape))
      fixed_.insert(node.outputs.begin(), node.outputs.end());
    if (is_constant) compute_what_is_left(node.outputs);
  }
}

const Tensor* Values::find(const std::string& name) const {
  const auto found = known_.find(name);
  return found == known_.end() ? nullptr : &found->second;
}

void Values::capture(const Strings& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  Strings wanted;
  for (const std::string& name : distinct) {
    if (!find(name) && wiring_.producer(name) && !graph_.opaque.contains(name))
      wanted.push_back(name);
  }
  std::ranges::stable_sort(wanted, {},
                           [&](const std::string& name) { return wiring_.producer(name); });
  for (size_t host = 0; host < hosts_.size(); ++host) capture_on(host, wanted);
  compute_what_is_left(wanted);
  for (const std::string& name : wanted) {
    if (!find(name)) continue;
    if (!made_up_.empty() && follows_made_up(name)) made_up_.insert(name);
    captured_.push_back(name);
    captured_bytes_ += find(name)->bytes().size();
  }
}

void Values::forget_before(int64_t place) {
  constexpr size_t kMostBytesKept = size_t{256} << 20;
  if (captured_bytes_ <= kMostBytesKept) return;
  std::erase_if(captured_, [&](const std::string& name) {
    const Ints& readers = wiring_.readers(name);
    if (readers.empty() || readers.back() >= place) return false;
    captured_bytes_ -= known_.extract(name).mapped().bytes().size();
    return true;
  });
}

bool Values::follows_made_up(const std::string& name) const {
  // A value that is beyond every host either is made up, or follows from one that is.
  return std::ranges::all_of(beyond_, [&](const auto& beyond) { return beyond.contains(name); }) ||
         std::ranges::any_of(reads_of(graph_.nodes[wiring_.producer(name).value_or(0)]),
                             [&](const std::string& read) { return is_made_up(read); });
}

// If the host fails, the names are halved until the failing node is found. So a node that the host
// lacks costs only the values that depend on it.
void Values::capture_on(size_t host, Strings names) {
  std::set<std::string>& beyond = beyond_[host];
  std::erase_if(names,
                [&](const std::string& name) { return find(name) || beyond.contains(name); });
  if (names.empty() || run_on(host, names)) return;
  if (names.size() > 1) {
    const auto middle = names.begin() + std::ssize(names) / 2;
    capture_on(host, {names.begin(), middle});
    capture_on(host, {middle, names.end()});
    return;
  }
  if (host == 0) nodes_beyond_host_.push_back(wiring_.producer(names[0]).value_or(0));
  while (!names.empty()) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name.empty() || !beyond.insert(name).second || find(name)) continue;
    for (const int64_t reader : wiring_.readers(name)) append(names, graph_.nodes[reader].outputs);
  }
}

bool Values::run_on(size_t host, const Strings& names) {
  std::optional<Case> part =
      cutter_.cut_with_known(ancestors(names, Extent::kUpToKnown), *this, names);
  if (!part) return false;
  part->calls.resize(1);
  part->model_bytes = source_->write_part(part->graph);
  Execution execution = hosts_[host](*part);
  if (execution.failure && host == 0 && host_error_.empty())
    host_error_ = gist_of(execution.failure->message);
  if (execution.failure) return false;
  // A string or a sequence cannot come back, but what follows from it can.
  if (execution.outputs.at(0).size() != names.size()) return names.size() == 1;
  for (size_t k = 0; k < names.size(); ++k) add(names[k], std::move(execution.outputs[0][k]));
  return true;
}

Ints Values::ancestors(const Strings& names, Extent extent) const {
  std::set<int64_t> needed;
  for (Strings open = names; !open.empty();) {
    const std::string name = std::move(open.back());
    open.pop_back();
    const std::optional<int64_t> producer = wiring_.producer(name);
    const bool stops = extent == Extent::kUpToKnown && find(name);
    if (producer && !stops && needed.insert(*producer).second)
      append(open, reads_of(graph_.nodes[*producer]));
  }
  return {needed.begin(), needed.end()};
}

// Computes the values with the reference. Where that fails and a TFLite file declares the tensor,
// made-up values stand in.
void Values::compute_what_is_left(const Strings& names) {
  for (const int64_t place : ancestors(names, Extent::kUpToKnown)) {
    const Node& node = graph_.nodes[place];
    try {
      if (std::ranges::all_of(reads_of(node), [&](const std::string& name) { return find(name); }))
        evaluate_node(node, graph_, known_);
    } catch (const Error&) {
      for (const std::string& name : node.outputs) {
        if (!graph_.declared.contains(name) || graph_.opaque.contains(name)) continue;
        const Declaration& declared = graph_.declaration(name);
        known_.emplace(name, stand_in_values(name, declared.type, declared.shape));
        made_up_.insert(name);
      }
    }
  }
}

}  // namespace opdiff
