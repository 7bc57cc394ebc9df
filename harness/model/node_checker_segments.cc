// The part of NodeChecker that follows up a tapped run.

#include "harness/model/node_checker.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

void NodeChecker::take_verdicts(const TappedRun& tapped) {
  for (int64_t place = 0; place < std::ssize(nodes_); ++place) {
    // A recurrent layer still gets a piece, since a wide one is also run narrowed.
    if (!tapped.is_verified(place) || node_kind(graph_.nodes[place]) == OperatorKind::kRecurrent)
      continue;
    nodes_[place].verdict.outcome = Outcome::kPass;
    nodes_[place].verdict.error = tapped.error_of(place);
    nodes_[place].is_settled = true;
  }
  const Ints wrong = tapped.wrong_segments();
  // A segment's own test is tighter than that of the whole model, which may have passed its nodes.
  for (const int64_t end : wrong) {
    for (const int64_t place : tapped.nodes_of(end)) {
      nodes_[place].verdict.outcome.reset();
      nodes_[place].is_in_wrong_segment = true;
    }
  }
  for (size_t k = 0; k < wrong.size(); ++k) {
    context_.target_session.show_progress(
        fmt::format("looking into wrong segment {} of {}", k + 1, wrong.size()));
    locate_in(tapped.nodes_of(wrong[k]));
  }
  if (wrong.empty()) locate_hidden_fusion(tapped);
}

Strings NodeChecker::operators_at(const Ints& nodes) const {
  Strings operators;
  for (const int64_t place : nodes) operators.push_back(graph_.nodes[place].op_type);
  return operators;
}

bool NodeChecker::locate_in(const Ints& nodes) {
  const auto is_blamed = [&](int64_t place) { return nodes_[place].verdict.is_blamed; };
  // A model repeats its blocks, so the nodes that were wrong in a like one are tried first.
  Ints& earlier = earlier_culprits_[operators_at(nodes)];
  Ints suspects;
  for (const int64_t index : earlier) suspects.push_back(nodes[index]);
  if (!suspects.empty() && std::ranges::none_of(suspects, is_blamed)) {
    if (const std::optional<Trial>& trial = judge_piece(suspects).trial) {
      add_problem(suspects, *trial);
      for (const int64_t place : nodes) {
        if (nodes_[place].verdict.outcome || nodes_[place].verdict.is_under_test) continue;
        nodes_[place].is_settled = true;
        nodes_[place].verdict.note = "it is in one segment with a wrong node";
      }
      return true;
    }
  }
  const std::vector<Problem>& problems = context_.model_check.problems;
  const size_t known = problems.size();
  judge_together(nodes);
  if (problems.size() != known + 1) return problems.size() > known;
  earlier.clear();
  for (const int64_t place : problems.back().nodes)
    earlier.push_back(std::ranges::find(nodes, place) - nodes.begin());
  return true;
}

// The taps may have kept the target from fusing some nodes. That is an accusation only if those
// nodes, cut out together, are outside the reference's bounds.
void NodeChecker::locate_hidden_fusion(const TappedRun& tapped) {
  constexpr int kDeepestSpan = 3;
  const std::optional<int64_t> first = tapped.segment_that_hides_fusion();
  for (int depth = 0; first && depth <= kDeepestSpan; ++depth) {
    const Ints span = tapped.span_around(*first, depth);
    if (span.empty() || !locate_in(span)) continue;
    for (const int64_t end : tapped.ends()) {
      const Ints other = end > *first ? tapped.span_around(end, depth) : Ints{};
      if (operators_at(other) == operators_at(span)) locate_in(other);
    }
    return;
  }
  if (first && !tapped.carries_over()) {
    context_.model_check.notes.push_back(
        fmt::format("Making the result of {} an output changes the model's outputs, though no node "
                    "around it is wrong.",
                    nodes_[*first].verdict.title));
  }
}

void NodeChecker::blame_segments(const TappedRun& tapped) {
  // Unless the user's own run shows an error that nothing else explains, asking for the taps may
  // have caused it.
  const bool shows_in_model =
      tapped.carries_over() && !context_.outputs_agree && context_.model_check.problems.empty();

  for (const int64_t end : tapped.wrong_segments()) {
    const Ints nodes = tapped.nodes_of(end);
    if (std::ranges::any_of(nodes, [&](int64_t place) { return nodes_[place].verdict.is_blamed; }))
      continue;
    if (shows_in_model) {
      add_problem(nodes, tapped.trial_of(end));
      continue;
    }
    NodeVerdict& verdict = nodes_[end].verdict;
    verdict.outcome.reset();
    verdict.error = tapped.error_of(end);
    verdict.note =
        "as a further output of the model it is wrong, but cut out of the model it is not";
  }
}

}  // namespace opdiff
