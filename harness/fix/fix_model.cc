#include "harness/fix/fix_model.h"

#include <algorithm>
#include <charconv>

#include "harness/fix/graph_fixer.h"
#include "harness/model/reproducer.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kMostRounds = 12;

// The highest number in the names that an earlier `fix` gave. ONNX forbids a subgraph to use a name
// of the graph around it, so new names must be unique in the whole model.
int64_t highest_serial(const Graph& graph) {
  int64_t highest = 0;
  for (const Node& node : graph.nodes) {
    for (const Strings* names : {&node.inputs, &node.outputs}) {
      for (const std::string& name : *names) {
        int32_t number = 0;
        if (name.starts_with("opdiff_"))
          std::from_chars(name.data() + name.rfind('_') + 1, name.data() + name.size(), number);
        highest = std::max<int64_t>(highest, number);
      }
    }
    for (const auto& attribute : node.attributes) {
      if (const auto* inner = std::get_if<Subgraph>(&attribute.second))
        highest = std::max(highest, highest_serial(**inner));
    }
  }
  return highest;
}

// Whether the subgraph or function at `path` is inside the problem's only node.
bool holds_graph(const Problem& problem, const Ints& path) {
  Ints own = problem.graph_path;
  append(own, problem.places_in_graph);
  return problem.places_in_graph.size() == 1 && own.size() < path.size() &&
         std::equal(own.begin(), own.end(), path.begin());
}

class ModelFixer {
 public:
  explicit ModelFixer(const FixJob& job)
      : job_(job), inputs_(job.inputs), serial_(highest_serial(job.source.graph())) {}

  FixResult run() && {
    for (int round = 1; run_round(round); ++round) {
    }
    if (!unvaried_lengths_.empty())
      result_.notes.push_back(fmt::format(
          "The rewrites were tested at one length of {}, since the model does not run at twice or "
          "half that.",
          join(unvaried_lengths_, " and ")));
    return std::move(result_);
  }

 private:
  struct Task {
    const Problem* problem;
    FixResult::Step step;
  };

  [[nodiscard]] const ModelSource& source() const { return fixed_ ? *fixed_ : job_.source; }

  // One check of the model, and the rewrites for what it found. Whether it changed the model.
  bool run_round(int round) {
    const TargetSession& target_session = job_.target_session;
    // A check that runs out of time may miss a problem that is known to be left.
    const auto must_stop = [&] { return target_session.is_out_of_time() && !result_.left.empty(); };
    if (must_stop()) return false;
    const ModelCheck model_check =
        check_model({source(), {inputs_}, target_session, job_.hosts, job_.scope, job_.is_cut_out});
    if (must_stop()) return false;
    result_.notes = model_check.notes;
    result_.partitions = model_check.placement.partitions();
    if (round == 1 && std::ranges::any_of(model_check.problems, [&](const Problem& problem) {
          return job_.failing.contains(problem.trial.outcome);
        }))
      job_.on_faults(model_check);
    // Naming the causes must leave time for the rewrites.
    TargetSession diagnosing = target_session;
    diagnosing.deadline -= (std::max(diagnosing.deadline, Clock::now()) - Clock::now()) / 2;
    const std::vector<ModelFinding> findings =
        explain_problems(model_check.problems, diagnosing, job_.hosts[0]);
    result_.verdict = ModelVerdict(model_check, findings, job_.failing);

    // An edit moves the nodes of its graph, so the graphs inside those nodes come before it.
    std::map<Ints, std::vector<Task>, std::greater<>> by_graph;
    for (const ModelFinding& each : findings) {
      if (!job_.failing.contains(each.finding.outcome)) continue;
      const auto finding = std::make_shared<const Finding>(each.as_in_model());
      for (const Problem* problem : each.places)
        by_graph[problem->graph_path].push_back({problem, {problem->titles, finding}});
    }
    // A node that fails for what is inside it is no further problem.
    for (auto& entry : by_graph) {
      std::erase_if(entry.second, [&](const Task& task) {
        return std::ranges::any_of(
            by_graph, [&](const auto& other) { return holds_graph(*task.problem, other.first); });
      });
    }
    given_up_ = std::exchange(result_.left, {});
    const size_t done_before = result_.done.size();
    for (auto& [path, tasks] : by_graph) {
      if (tasks.empty()) continue;
      try {
        OPDIFF_REQUIRE(round < kMostRounds, "it is still there after {} rounds of rewrites",
                       kMostRounds - 1);
        fix_graph(path, tasks);
      } catch (const Error& error) {
        // A file that cannot be written ends the command.
        if (path.empty() && round < kMostRounds) throw;
        for (Task& task : tasks) {
          task.step.rewrites.clear();
          task.step.tried = {{{}, error.what()}};
        }
      }
      for (Task& task : tasks)
        (task.step.rewrites.empty() ? result_.left : result_.done).push_back(std::move(task.step));
    }
    proven_.clear();
    return result_.done.size() > done_before;
  }

  void fix_graph(const Ints& path, std::vector<Task>& tasks) {
    std::optional<GraphFixer> fixer(std::in_place, job_, source(), inputs_, path, serial_);
    std::vector<Task> handled;
    for (Task task : tasks) {
      // If an earlier rewrite took one of its nodes, the next round will tell.
      if (!fixer->has_nodes_of(*task.problem)) continue;
      const auto earlier = std::ranges::find(given_up_, task.step.nodes, &FixResult::Step::nodes);
      if (earlier != given_up_.end()) {
        task.step.tried = earlier->tried;
      } else {
        fixer->rewrite(*task.problem, task.step, proven_[task.step.finding.get()]);
      }
      handled.push_back(std::move(task));
    }
    tasks = std::move(handled);
    if (std::ranges::all_of(tasks, [](const Task& task) { return task.step.rewrites.empty(); }))
      return;
    GraphFixer::Edit edit = fixer->finish();
    fixer.reset();
    append(result_.interface_changes, std::move(edit.interface_changes));
    result_.is_bit_identical = result_.is_bit_identical && edit.is_bit_identical;
    unvaried_lengths_ = edit.needs_fixed_lengths ? Strings{} : std::move(edit.unvaried_lengths);
    inputs_ = std::move(edit.inputs);
    adopt(std::move(edit.file));
    if (edit.needs_fixed_lengths) fix_lengths();
  }

  void adopt(std::string file) {
    fixed_ = open_fixed(job_, file);
    result_.model = std::move(file);
  }

  void fix_lengths() {
    Graph graph = source().graph();
    for (Port& port : graph.inputs) {
      if (!inputs_.contains(port.name)) continue;
      const Port before = port;
      port.dimensions = Port::like("", inputs_.at(port.name)).dimensions;
      if (port == before) continue;
      result_.interface_changes.push_back(
          fmt::format("Input {} {} becomes {}", port.title(), before.describe(), port.describe()));
      if (graph.format == Format::kTflite) {
        Declaration& declared = graph.declared.at(port.name);
        declared = {declared.type, inputs_.at(port.name).shape(), declared.quantization};
      }
    }
    adopt(source().write_whole(graph));
  }

  const FixJob& job_;
  std::unique_ptr<ModelSource> fixed_;  // null until the first change
  NamedTensors inputs_;
  int64_t serial_;
  Strings unvaried_lengths_;
  FixResult result_;
  std::vector<FixResult::Step> given_up_;  // in the round before, so not searched again
  std::map<const Finding*, std::vector<const Rewrite*>> proven_;
};

}  // namespace

FixResult fix_model(const FixJob& job) { return ModelFixer(job).run(); }

bool has_rewrite_to_try(const std::vector<ModelFinding>& findings, const std::set<Outcome>& failing,
                        const ModelSource& source) {
  for (const ModelFinding& each : findings) {
    if (!failing.contains(each.finding.outcome)) continue;
    for (const Problem* problem : each.places) {
      const Case& piece = problem->trial.built.test;
      Values values(source, piece.graph, piece.calls.at(0), {});
      if (has_rewrite(piece.graph, values)) return true;
    }
  }
  return false;
}

}  // namespace opdiff
