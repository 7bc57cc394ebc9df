#include "harness/triage/repair.h"

#include <algorithm>

#include "fuzz/made_up_values.h"
#include "harness/triage/mend.h"
#include "harness/triage/piece.h"
#include "harness/triage/reproducer.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kMostRounds = 12;

// Every symbolic length doubled. Empty if there is none.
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

class Round {
 public:
  Round(RepairJob& job, Repair& repair, int64_t& serial)
      : job_(job),
        repair_(repair),
        serial_(serial),
        graph_(job.source->graph()),
        values_(*job.source, graph_, job.inputs, job.hosts) {
    if (const auto other = inputs_of_other_shapes(graph_, job.inputs))
      other_shapes_.emplace(*job.source, graph_, *other, job.hosts);
  }

  // Whether it changed the model.
  bool run(bool may_change) {
    const Graph& original = job_.source->graph();
    const Survey survey = survey_model(
        {*job_.source, {job_.inputs}, job_.examination, job_.hosts, job_.scope, job_.is_cut_out});
    repair_.left.clear();
    repair_.notes = survey.notes;
    repair_.partitions = survey.placement.partitions();
    const size_t done_before = repair_.done.size();
    const std::vector<ModelFinding> findings =
        explain_problems(survey.problems, job_.examination, job_.hosts[0]);
    repair_.verdict = ModelVerdict(survey, findings, job_.failing);
    for (const ModelFinding& each : findings) {
      if (!job_.failing.contains(each.finding.outcome)) continue;
      for (const Problem* problem : each.places) {
        Repair::Step step{problem->titles, each.finding.outcome, each.as_in_model().cause()};
        Ints origins;
        for (const int64_t place : problem->nodes) origins.push_back(original.nodes[place].origin);
        if (origins.empty())
          step.tried.emplace_back("opdiff does not rewrite inside a subgraph or function");
        // An earlier rewrite took one of its nodes, so the next round will tell.
        if (std::ranges::any_of(origins, [&](int64_t origin) {
              return std::ranges::find(graph_.nodes, origin, &Node::origin) == graph_.nodes.end();
            }))
          continue;
        const bool is_mended = may_change && !origins.empty() && mend_nodes(origins, step);
        (is_mended ? repair_.done : repair_.left).push_back(std::move(step));
      }
    }
    return repair_.done.size() > done_before;
  }

  void reopen() {
    repair_.model = job_.source->write_whole(graph_);
    NamedTensors inputs;
    for (const Port& port : graph_.inputs) {
      if (job_.inputs.contains(port.name) || !graph_.constants.contains(port.name))
        inputs.emplace(port.name, *values_.find(port.name));
    }
    job_.inputs = std::move(inputs);
    job_.source =
        graph_.format == Format::kOnnx ? open_onnx(repair_.model) : open_tflite(repair_.model);
    if (!job_.signature.empty()) job_.source = job_.source->of_signature(job_.signature);
  }

 private:
  bool mend_nodes(const Ints& origins, Repair::Step& step) {
    std::optional<Mending> mending =
        mend(graph_, origins,
             {job_.examination, values_, other_shapes_ ? &*other_shapes_ : nullptr, serial_},
             step.tried);
    if (!mending && other_shapes_ && job_.may_fix_lengths) {
      step.tried.clear();
      mending = mend(graph_, origins, {job_.examination, values_, nullptr, serial_}, step.tried);
      if (mending) fix_lengths(*mending);
    }
    if (!mending) return false;
    graph_ = std::move(mending->graph);
    step.rewrites = mending->rewrites;
    append(repair_.interface_changes, mending->interface_changes);
    repair_.is_bit_identical = repair_.is_bit_identical && mending->is_bit_identical;
    return true;
  }

  void fix_lengths(Mending& mending) {
    other_shapes_.reset();
    for (Port& port : mending.graph.inputs) {
      const Port before = port;
      port.dimensions = Port::like("", *values_.find(port.name)).dimensions;
      if (port == before) continue;
      mending.interface_changes.push_back(
          fmt::format("Input {} {} becomes {}", port.title(), before.describe(), port.describe()));
      if (mending.graph.format == Format::kTflite) {
        Declaration& declared = mending.graph.declared.at(port.name);
        declared = {declared.type, values_.find(port.name)->shape(), declared.quantization};
      }
    }
  }

  RepairJob& job_;
  Repair& repair_;
  int64_t& serial_;
  Graph graph_;
  Values values_;
  std::optional<Values> other_shapes_;
};

}  // namespace

Repair repair_model(RepairJob job) {
  Repair repair;
  int64_t serial = 0;
  for (int number = 1;; ++number) {
    Round round(job, repair, serial);
    if (!round.run(number < kMostRounds)) return repair;
    round.reopen();
  }
}

}  // namespace opdiff
