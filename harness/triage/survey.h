#pragma once

#include "harness/triage/examination.h"
#include "harness/triage/values.h"

namespace opdiff {

// Something that fails in a user's model.
struct Problem {
  Ints nodes;      // their places in the main graph; empty inside a subgraph or function
  Strings titles;  // by the model's own names
  Trial trial;  // with the real values. Without expected outputs if the reference lacks an operator
  bool needs_neighbours = false;
};

// What became of one of the operators under test.
struct NodeVerdict {
  std::string title;
  std::optional<Outcome> outcome;  // unset: it was not judged
  std::string note;
};

struct Survey {
  std::optional<Failure> failure;  // of the whole model
  std::optional<Outcome> whole;    // where the reference computes all of it
  Placement placement;
  bool only_accepts = false;
  std::vector<Problem> problems;
  std::vector<NodeVerdict> verdicts;
  int64_t distinct_pieces = 0;
  std::map<std::string, int64_t> other_operators;  // those that were run, and not judged
  Strings notes;
};

// Runs the whole model, reduces what fails, and judges each operator under test.
Survey survey_model(const Graph& graph, const NamedTensors& inputs, Values& values,
                    const Examination& examination);

// "'gru_1' (GRU)"
std::string node_title(const Node& node);

}  // namespace opdiff
