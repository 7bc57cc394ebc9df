#pragma once

#include "harness/model/model_check.h"
#include "harness/model/piece_verdict.h"
#include "harness/model/tapped_run.h"

namespace opdiff {

// Judges the nodes of one graph on the target, in pieces, for one call. It adds the problems that
// it finds to a ModelCheck, and has a checker of its own for each subgraph and function.
class NodeChecker {
 public:
  struct Context {
    const TargetSession& target_session;
    ModelCheck& model_check;
    std::string scope;           // goes before each node's title
    Ints path{};                 // of the graph; empty for the main one
    bool is_verified = false;    // as a whole, so that only the operators under test need pieces
    bool outputs_agree = false;  // the model's outputs show no fault
    bool only_accepts = false;   // the target computes nothing
    const Placement* placement = nullptr;  // in the run of the whole model
  };

  NodeChecker(Values& values, Context context);

  // Finds the nodes that make the whole graph fail to run.
  void reduce_failure(const Case& whole, const Execution& execution);
  // Takes over what a tapped run has verified, and finds the nodes behind what it has not.
  void take_verdicts(const TappedRun& tapped);
  // Judges each node that has no verdict yet.
  void judge_nodes();
  // Last of all, this deals with each wrong segment that is right when it is cut out.
  void blame_segments(const TappedRun& tapped);
  // After judge_nodes, these find the nodes behind a wrong output that no problem explains yet.
  void locate_mismatch(const Trial& whole);
  void locate_bad_output(const Trial& against_host);

  [[nodiscard]] std::vector<NodeVerdict> verdicts() const;

 private:
  struct NodeState {
    NodeVerdict verdict;
    std::vector<NodeVerdict> inner{};
    std::optional<Outcome> failure{};  // why it does not run
    bool is_settled = false;           // by a tapped run, so that it needs no piece
    bool is_in_wrong_segment = false;
  };

  void judge_window(const Ints& nodes);
  [[nodiscard]] bool needs_piece(int64_t place) const;
  bool is_small_enough(int64_t place);
  PieceVerdict judge(const Ints& nodes, const Strings& outputs);
  const PieceVerdict& judge_piece(const Ints& nodes);
  void keep_errors(const Ints& nodes, const LayerErrors& errors);
  void judge_under_test(int64_t place, const Ints& around);
  void judge_side_by_side(const Ints& nodes);
  void judge_other(int64_t place);
  [[nodiscard]] bool comes_from_cutting(int64_t place, const Trial& trial) const;
  // The nodes, with those of `among` that dequantise their weights.
  [[nodiscard]] Ints with_their_weights(Ints nodes, const Ints& among) const;
  // Whether it found a problem.
  bool judge_together(Ints nodes);
  // Finds the wrong nodes of a segment or a span. Whether it found any.
  bool locate_in(const Ints& nodes);
  void locate_hidden_fusion(const TappedRun& tapped);
  [[nodiscard]] Strings operators_at(const Ints& nodes) const;
  void judge_control_flow(int64_t place);
  void look_inside(int64_t place);
  void add_problem(const Ints& nodes, Trial trial);

  Values& values_;
  const Graph& graph_;
  Context context_;
  std::vector<NodeState> nodes_;
  std::map<Ints, PieceVerdict> piece_verdicts_;
  // For a sequence of operators that was wrong before, the indices of those that were to blame.
  std::map<Strings, Ints> earlier_culprits_;
};

}  // namespace opdiff
