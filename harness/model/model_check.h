#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/layer_error.h"
#include "harness/model/profile_match.h"
#include "targets/formats/model_source.h"

namespace opdiff {

// Something that fails in a user's model.
struct Problem {
  Ints nodes;      // their places in the main graph; empty inside a subgraph or function
  Strings titles;  // by the model's own names
  Trial trial;  // with the real values. Without expected outputs if the reference lacks an operator
  bool each_passes_alone = false;
  Ints graph_path{};       // of the subgraph or function that holds the nodes, as in NodeVerdict
  Ints places_in_graph{};  // in that graph, or in the main one
};

// How much is known of a node's results on the target. The weakest comes first.
enum class Assurance {
  kNone,
  kCompared,  // the outputs of the model that follow from it agree with the host's
  kVerified,  // against the reference
};

// What became of one node.
struct NodeVerdict {
  std::string title;
  std::string op;
  Ints path;  // its place, after those of the nodes and subgraphs that hold it
  bool is_under_test = false;
  bool ran = true;                   // false in a branch that is not taken
  std::optional<Outcome> outcome{};  // against the reference; unset: it was not judged
  std::string note{};                // why it is not verified
  Assurance assurance = Assurance::kNone;
  bool is_blamed = false;         // for a problem
  bool gives_bad_output = false;  // an output of the model that is neither verified nor compared
  bool is_on_cpu = false;         // a delegate left it there
  SharedLayerError error{};       // null if it was not judged, or only through a later node
};

struct ModelCheck {
  std::optional<Failure> failure;  // of the whole model
  std::optional<Outcome> whole;    // where the reference computes all of it, or an output is wrong
  Placement placement;
  bool only_accepts = false;
  bool has_unknown_operators = false;  // to a target that only accepts
  bool agrees_with_host = false;       // in every output, to rounding
  bool differs_from_host = false;      // clearly, in some output
  Strings output_errors;               // a sentence for each output that the problems make wrong
  std::vector<Problem> problems;
  std::vector<NodeVerdict> verdicts;  // without Constant nodes and calls of functions
  std::vector<IntegerLayer> integer_layers;
  int64_t distinct_pieces = 0;
  Strings notes;

  // Merges in the check of another graph of the same file.
  void add(ModelCheck other);
};

struct CheckJob {
  const ModelSource& source;
  std::vector<NamedTensors> calls;
  const TargetSession& target_session;
  std::vector<Runner> hosts;
  std::string scope{};  // goes before each node's title
  // The target gets the graph as a file of its own, since another graph of the file would fail.
  bool is_cut_out = false;
  // Gives each segment its LayerError, which takes one more evaluation of the model for each call.
  bool measures_segments = false;
};

// Runs the whole model, reduces what fails, and judges each node that the reference has. Throws if
// the inputs do not suit the model.
ModelCheck check_model(const CheckJob& job);

// "'gru_1' (GRU)"
std::string node_title(const Node& node);

}  // namespace opdiff
