#pragma once

#include "fuzz/case/line.h"
#include "harness/judge/target_session.h"
#include "reference_ops/test_support.h"

// A backend with planted faults, for the unit tests of the harness.
namespace opdiff::testing {

// Edits a node before the reference runs it, or fails in its place.
using NodeFault = std::function<std::optional<Failure>(Node&)>;
// Changes the outputs of one call.
using OutputFault = std::function<void(Tensors&)>;

class FaultyTarget final : public Target {
 public:
  explicit FaultyTarget(NodeFault of_node = {}, OutputFault of_outputs = {})
      : node_fault(std::move(of_node)), output_fault(std::move(of_outputs)) {}

  Execution execute(const Case& test, Seconds timeout) override {
    ++runs;
    last_timeout = timeout;
    Graph graph = test.graph;
    Execution execution{{}, {}, placement};
    for (Node& node : graph.nodes) {
      if (node_fault && !execution.failure) execution.failure = node_fault(node);
    }
    if (!execution.failure) execution.outputs = evaluate_calls(graph, test.calls);
    if (output_fault) std::ranges::for_each(execution.outputs, output_fault);
    return execution;
  }
  void restart() override { ++restarts; }
  std::string version() override { return ""; }

  TargetSession session(const AccuracyPolicy& policy = {}) { return {*this, policy, Seconds(60)}; }
  Trial judged(const std::string& line, const AccuracyPolicy& policy = {}) {
    Trial trial = Trial::of(parse_line(line));
    run_and_judge(
        trial, [&](const Case& test) { return execute(test, Seconds(60)); }, policy);
    return trial;
  }

  NodeFault node_fault;
  OutputFault output_fault;
  Placement placement;
  int runs = 0;
  int restarts = 0;
  Seconds last_timeout{};
};

inline int64_t hidden_of(const Node& node) { return node.get<int64_t>("hidden_size", 0); }

// Drops these attributes from each layer of more than `above_hidden` units.
inline NodeFault ignoring(const Strings& attributes, int64_t above_hidden = 0) {
  return [=](Node& node) {
    for (const std::string& name : hidden_of(node) > above_hidden ? attributes : Strings{})
      node.attributes.erase(name);
    return std::optional<Failure>();
  };
}

inline NodeFault failing_with(const std::string& attribute, const Failure& failure) {
  return [=](Node& node) {
    return node.attributes.contains(attribute) ? std::optional(failure) : std::nullopt;
  };
}

// Applies `change` to each value of the first output.
inline OutputFault changing_values(const std::function<double(double)>& change) {
  return [=](Tensors& outputs) {
    Tensor& y = outputs[0];
    for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, change(y.real_at(i)));
  };
}

inline Trial judged_with(const std::string& line, const OutputFault& fault,
                         const AccuracyPolicy& policy = {}) {
  return FaultyTarget({}, fault).judged(line, policy);
}

inline Traits traits_of_line(const std::string& line) { return Trial::of(parse_line(line)).traits; }

inline const Failure kRefusal{Failure::Kind::kRefused, "load", "not supported"};
inline const Failure kSegfault{Failure::Kind::kCrash, "run", "SIGSEGV"};

}  // namespace opdiff::testing
