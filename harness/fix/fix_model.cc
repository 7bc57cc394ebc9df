#include "harness/fix/fix_model.h"

#include <algorithm>

#include "fuzz/inputs/made_up_values.h"
#include "harness/fix/fix_nodes.h"
#include "harness/model/piece.h"
#include "harness/model/reproducer.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kMostRounds = 12;

// Inputs in which every symbolic length is doubled. Empty if the model has no such length.
std::optional<NamedTensors> inputs_of_other_shapes(const Graph& graph, NamedTensors inputs) {
  bool differs = false;
  for (const Port& port : graph.inputs) {
    if (!inputs.contains(port.name) || !port.dimensions) continue;
    Shape shape = inputs.at(port.name).shape();
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] *= (*port.dimensions)[axis].length ? 1 : 2;
    if (shape == inputs.at(port.name).shape()) continue;
    differs = true;
    inputs.at(port.name) = stand_in_values(port.name, port.type, shape);
  }
  return differs ? std::optional(inputs) : std::nullopt;
}

// One check of the model, and the rewrites for what it found.
class Round {
 public:
  Round(FixJob& job, FixResult& result, int64_t& serial)
      : job_(job),
        result_(result),
        serial_(serial),
        graph_(job.source->graph()),
        values_(*job.source, graph_, job.inputs, job.hosts) {
    if (const auto other = inputs_of_other_shapes(graph_, job.inputs))
      other_shapes_.emplace(*job.source, graph_, *other, job.hosts);
  }

  // Whether it changed the model.
  bool run(bool may_change) {
    const Graph& original = job_.source->graph();
    const ModelCheck model_check = check_model({*job_.source,
                                                {job_.inputs},
                                                job_.target_session,
                                                job_.hosts,
                                                job_.scope,
                                                job_.is_cut_out});
    result_.left.clear();
    result_.notes = model_check.notes;
    result_.partitions = model_check.placement.partitions();
    const size_t done_before = result_.done.size();
    const std::vector<ModelFinding> findings =
        explain_problems(model_check.problems, job_.target_session, job_.hosts[0]);
    result_.verdict = ModelVerdict(model_check, findings, job_.failing);
    for (const ModelFinding& each : findings) {
      if (!job_.failing.contains(each.finding.outcome)) continue;
      const auto finding = std::make_shared<const Finding>(each.as_in_model());
      for (const Problem* problem : each.places) {
        FixResult::Step step{problem->titles, finding};
        Ints origins;
        for (const int64_t place : problem->nodes) origins.push_back(original.nodes[place].origin);
        if (origins.empty())
          step.tried.emplace_back("opdiff does not rewrite inside a subgraph or function");
        // An earlier rewrite took one of its nodes, so the next round will tell.
        if (std::ranges::any_of(origins, [&](int64_t origin) {
              return std::ranges::find(graph_.nodes, origin, &Node::origin) == graph_.nodes.end();
            }))
          continue;
        const bool is_fixed = may_change && !origins.empty() && rewrite_nodes(origins, step);
        (is_fixed ? result_.done : result_.left).push_back(std::move(step));
      }
    }
    return result_.done.size() > done_before;
  }

  void reopen() {
    result_.model = job_.source->write_whole(graph_);
    NamedTensors inputs;
    for (const Port& port : graph_.inputs) {
      if (job_.inputs.contains(port.name) || !graph_.constants.contains(port.name))
        inputs.emplace(port.name, *values_.find(port.name));
    }
    job_.inputs = std::move(inputs);
    job_.source =
        graph_.format == Format::kOnnx ? open_onnx(result_.model) : open_tflite(result_.model);
    if (!job_.signature.empty()) job_.source = job_.source->of_signature(job_.signature);
  }

 private:
  bool rewrite_nodes(const Ints& origins, FixResult::Step& step) {
    std::optional<RewrittenGraph> rewritten = fix_nodes(
        graph_, origins,
        {job_.target_session, values_, other_shapes_ ? &*other_shapes_ : nullptr, serial_},
        step.tried);
    if (!rewritten && other_shapes_ && job_.may_fix_lengths) {
      step.tried.clear();
      rewritten =
          fix_nodes(graph_, origins, {job_.target_session, values_, nullptr, serial_}, step.tried);
      if (rewritten) fix_lengths(*rewritten);
    }
    if (!rewritten) return false;
    graph_ = std::move(rewritten->graph);
    step.rewrites = rewritten->rewrite_names();
    append(result_.interface_changes, rewritten->interface_changes);
    result_.is_bit_identical = result_.is_bit_identical && rewritten->is_bit_identical;
    return true;
  }

  void fix_lengths(RewrittenGraph& rewritten) {
    other_shapes_.reset();
    for (Port& port : rewritten.graph.inputs) {
      const Port before = port;
      port.dimensions = Port::like("", *values_.find(port.name)).dimensions;
      if (port == before) continue;
      rewritten.interface_changes.push_back(
          fmt::format("Input {} {} becomes {}", port.title(), before.describe(), port.describe()));
      if (rewritten.graph.format == Format::kTflite) {
        Declaration& declared = rewritten.graph.declared.at(port.name);
        declared = {declared.type, values_.find(port.name)->shape(), declared.quantization};
      }
    }
  }

  FixJob& job_;
  FixResult& result_;
  int64_t& serial_;
  Graph graph_;
  Values values_;
  std::optional<Values> other_shapes_;
};

}  // namespace

FixResult fix_model(FixJob job) {
  FixResult result;
  int64_t serial = 0;
  for (int number = 1;; ++number) {
    Round round(job, result, serial);
    if (!round.run(number < kMostRounds)) return result;
    round.reopen();
  }
}

}  // namespace opdiff
