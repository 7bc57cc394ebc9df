#include "harness/fix/graph_fixer.h"

#include <algorithm>
#include <cmath>

#include "fuzz/inputs/made_up_values.h"
#include "harness/model/output_difference.h"

namespace opdiff {
namespace {

// The name of a symbolic length, or of its axis if it has none. Empty for a fixed length.
std::string symbol_of(const Port& port, size_t axis) {
  const Dimension& dimension = port.dimensions->at(axis);
  if (dimension.length) return "";
  return dimension.symbol.empty() ? fmt::format("axis {}", axis) : "'" + dimension.symbol + "'";
}

// Multiplies these symbolic lengths by `factor`.
NamedTensors with_scaled_lengths(const Graph& graph, NamedTensors inputs, const Strings& symbols,
                                 double factor) {
  for (const Port& port : graph.inputs) {
    if (!inputs.contains(port.name) || !port.dimensions) continue;
    Shape shape = inputs.at(port.name).shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (contains(symbols, symbol_of(port, axis)))
        shape[axis] = std::llround(factor * static_cast<double>(shape[axis]));
    }
    if (shape != inputs.at(port.name).shape())
      inputs.at(port.name) = stand_in_values(port.name, port.type, shape);
  }
  return inputs;
}

// Inputs in which the symbolic lengths are doubled, or else halved. Exporters also give names to
// lengths that can have only one value, such as the channels of an image. Those go to `unvaried`.
std::optional<NamedTensors> inputs_of_other_shapes(const ModelSource& source,
                                                   const NamedTensors& inputs,
                                                   const std::vector<Runner>& hosts,
                                                   Strings& unvaried) {
  const Graph& graph = source.graph();
  Strings symbols;
  for (const Port& port : graph.inputs) {
    if (!inputs.contains(port.name) || !port.dimensions) continue;
    for (size_t axis = 0; axis < port.dimensions->size(); ++axis) {
      const std::string symbol = symbol_of(port, axis);
      if (!symbol.empty() && !contains(symbols, symbol)) symbols.push_back(symbol);
    }
  }
  if (symbols.empty()) return std::nullopt;
  const auto runs = [&](const NamedTensors& each) {
    return can_compute(source, graph, each, hosts);
  };
  NamedTensors other = with_scaled_lengths(graph, inputs, symbols, 2);
  if (runs(other) || !runs(inputs)) return other;
  other = inputs;
  for (const std::string& symbol : symbols) {
    NamedTensors next = with_scaled_lengths(graph, other, {symbol}, 2);
    if (!runs(next)) next = with_scaled_lengths(graph, other, {symbol}, 0.5);
    if (next != other && runs(next)) {
      other = std::move(next);
    } else {
      unvaried.push_back(symbol);
    }
  }
  return other != inputs ? std::optional(other) : std::nullopt;
}

// The inputs of a subgraph have the shapes of one run. This frees the lengths that differ in
// another.
void free_varying_lengths(Graph& graph, const Values& other_run) {
  for (Port& port : graph.inputs) {
    const Tensor* other = other_run.find(port.name);
    if (!other || !port.dimensions || std::ssize(*port.dimensions) != other->rank()) continue;
    for (int64_t axis = 0; axis < other->rank(); ++axis) {
      std::optional<int64_t>& length = (*port.dimensions)[axis].length;
      if (length != other->shape()[axis]) length.reset();
    }
  }
}

// The results of one node of the main graph. Those that nothing could compute are left out.
Tensors results_of_place(const ModelSource& source, const NamedTensors& inputs, int64_t place,
                         std::vector<Runner> hosts) {
  Values values(source, source.graph(), inputs, std::move(hosts));
  const Strings& names = source.graph().nodes.at(place).outputs;
  values.capture(names);
  Tensors results;
  for (const std::string& name : names) {
    if (values.find(name) && !values.is_made_up(name)) results.push_back(*values.find(name));
  }
  return results;
}

// No rewrite can help a target that loses digits of an integer input before it computes with them.
// Empty unless a Reshape alone shows that.
std::string damage_to_inputs(const Case& piece, const TargetSession& target_session) {
  for (const auto& [name, value] : piece.calls.at(0)) {
    if (piece.graph.format != Format::kOnnx || !value.type_info().is_integer()) continue;
    const Tensor flat = value.reshaped({value.size()});
    Case test{{piece.graph.opset, {}, {}, {}, {}}, {{}}};
    test.graph.inputs.push_back(Port::like("x", flat));
    test.graph.outputs.push_back(Port::like("y", flat.reshaped({1, flat.size()})));
    test.graph.constants.emplace("shape", Tensor::list({1, flat.size()}));
    test.graph.nodes.push_back({"Reshape", {"x", "shape"}, {"y"}});
    test.calls[0].emplace("x", flat);
    const Execution execution = target_session.run(test);
    if (execution.failure || execution.outputs.at(0).empty()) continue;
    const Tensor& result = execution.outputs[0][0];
    if (result.type() == flat.type() && result.bytes() != flat.bytes())
      return fmt::format("the target changes the {} values of '{}' even in a Reshape",
                         name_of(flat.type()), name);
  }
  return "";
}

}  // namespace

GraphAtPath::GraphAtPath(const ModelSource& source, const NamedTensors& inputs, const Ints& path,
                         const std::vector<Runner>& hosts) {
  values_.emplace_back(source, source.graph(), inputs, hosts);
  for (size_t k = 0; k < path.size(); k += 2) {
    std::vector<InnerModel> all = inner_models(values().graph().nodes.at(path[k]), values());
    const InnerModel& inner = models_.emplace_back(std::move(all.at(path[k + 1])));
    OPDIFF_REQUIRE(inner.why_not.empty(), "{}", inner.why_not);
    values_.emplace_back(*inner.source, inner.graph, inner.inputs, hosts);
  }
}

std::string GraphAtPath::write(Graph edited) const {
  const ModelSource& source = values_.back().source();
  if (!models_.empty()) {
    // The inputs were given this run's shapes, and the fixed ones were made constants.
    edited.inputs = source.graph().inputs;
    for (const Port& port : edited.inputs) {
      if (!source.graph().constants.contains(port.name)) edited.constants.erase(port.name);
    }
  }
  return source.write_whole(edited);
}

GraphFixer::GraphFixer(const FixJob& job, const ModelSource& source, const NamedTensors& inputs,
                       Ints path, int64_t& serial)
    : job_(job),
      source_(source),
      inputs_(inputs),
      path_(std::move(path)),
      serial_(serial),
      place_(source, inputs, path_, job.hosts),
      other_inputs_(inputs_of_other_shapes(source, inputs, job.hosts, unvaried_lengths_)),
      all_{place_.values().graph()} {
  try {
    if (other_inputs_) other_shapes_.emplace(source, *other_inputs_, path_, job.hosts);
  } catch (const Error&) {
    OPDIFF_REQUIRE(job.may_fix_lengths,
                   "at other lengths its subgraph does not run, so no rewrite can be tested there; "
                   "--shape fixes the lengths");
    all_.needs_fixed_lengths = true;
  }
  if (other_shapes_) free_varying_lengths(all_.graph, other_shapes_->values());
}

bool GraphFixer::has_nodes_of(const Problem& problem) const {
  const std::vector<Node>& before = place_.values().graph().nodes;
  for (size_t k = 0; k < problem.places_in_graph.size(); ++k) {
    // Several nodes of a TFLite file may share a subgraph, which has then been edited already.
    const int64_t place = problem.places_in_graph[k];
    if (place >= std::ssize(before) || !problem.titles[k].ends_with(node_title(before[place])) ||
        std::ranges::count(all_.graph.nodes, before[place].origin, &Node::origin) == 0)
      return false;
  }
  return true;
}

void GraphFixer::rewrite(const Problem& problem, FixResult::Step& step,
                         std::vector<const Rewrite*>& proven) {
  Ints origins;
  for (const int64_t place : problem.places_in_graph)
    origins.push_back(place_.values().graph().nodes[place].origin);
  const FaultHypothesis* named = step.finding->hypothesis;
  const std::string cause = problem.each_passes_alone ? std::string(kWrongFusion)
                            : named                   ? named->cause.id
                                                      : "";
  const auto search = [&](Values* other_shapes) {
    step.tried.clear();
    const EditContext editing{place_.values(), serial_, other_shapes};
    return fix_nodes(all_.graph, origins,
                     {job_.target_session, editing, cause, proven, path_.empty()}, step.tried);
  };
  const bool keeps_lengths = other_shapes_ && !all_.needs_fixed_lengths;
  std::optional<RewrittenGraph> found = search(keeps_lengths ? &other_shapes_->values() : nullptr);
  if (!found && keeps_lengths && job_.may_fix_lengths) {
    found = search(nullptr);
    all_.needs_fixed_lengths = found.has_value();
  }
  if (!found) {
    if (problem.trial.execution.failure) return;
    const std::string damage = damage_to_inputs(problem.trial.built.test, job_.target_session);
    if (!damage.empty()) step.tried.push_back({{}, damage});
    return;
  }
  step.rewrites = found->rewrite_names();
  proven = found->rewrites;
  all_.graph = std::move(found->graph);
  append(all_.interface_changes, found->interface_changes);
  all_.is_bit_identical = all_.is_bit_identical && found->is_bit_identical;
}

// A subgraph's rewrites were judged on its first run. Later ones may have other shapes, so the node
// that holds it is computed as a whole: by the reference, or else by the host.
void GraphFixer::require_same_results(const std::string& file, const NamedTensors& inputs) const {
  const std::unique_ptr<ModelSource> fixed = open_fixed(job_, file);
  std::vector<Runner> hosts;
  Tensors before = results_of_place(source_, inputs, path_[0], hosts);
  if (before.empty()) before = results_of_place(source_, inputs, path_[0], hosts = {job_.hosts[0]});
  OPDIFF_REQUIRE(!before.empty(), "nothing can compute the node that holds it, to test a rewrite");
  const auto agree = [&](const Tensor& actual, const Tensor& expected) {
    return OutputDifference(actual, expected).is_rounding(job_.target_session.policy);
  };
  OPDIFF_REQUIRE(
      std::ranges::equal(results_of_place(*fixed, inputs, path_[0], hosts), before, agree),
      "its rewrite is right in the first run of its subgraph, but changes the results of the "
      "whole");
}

GraphFixer::Edit GraphFixer::finish() {
  Edit edit{place_.write(all_.graph), inputs_,
            all_.interface_changes,   all_.is_bit_identical,
            all_.needs_fixed_lengths, unvaried_lengths_};
  if (!path_.empty()) {
    require_same_results(edit.file, inputs_);
    if (other_inputs_ && !all_.needs_fixed_lengths) require_same_results(edit.file, *other_inputs_);
    return edit;
  }
  edit.inputs.clear();
  for (const Port& port : all_.graph.inputs) {
    if (inputs_.contains(port.name) || !all_.graph.constants.contains(port.name))
      edit.inputs.emplace(port.name, *place_.values().find(port.name));
  }
  return edit;
}

std::unique_ptr<ModelSource> open_fixed(const FixJob& job, std::string file) {
  if (job.source.graph().format == Format::kOnnx) return open_onnx(std::move(file));
  std::unique_ptr<ModelSource> main = open_tflite(std::move(file));
  return job.signature.empty() ? std::move(main) : main->of_signature(job.signature);
}

}  // namespace opdiff
