#include "harness/model/node_checker.h"

#include "fuzz/case/keys.h"
#include "harness/model/inner.h"
#include "harness/model/neighbourhood.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// The values of this many nodes are captured in one run of the host.
constexpr int64_t kNodesInAWindow = 32;
constexpr size_t kDeepestNesting = 8;
constexpr std::string_view kOutOfTime = "the time limit was reached";

bool is_under_test(const Node& node) {
  return !node.calls_function && (contains(core_families(), family_of_operator(node.op_type)) ||
                                  has_property(node, OpProperty::kRecurrentLoop));
}

NodeVerdict blank_verdict(const Node& node, const std::string& scope, Ints path, int64_t place) {
  path.push_back(place);
  return {scope + node_title(node), std::string(without_prefix(node.op_type)), std::move(path),
          is_under_test(node)};
}

}  // namespace

NodeChecker::NodeChecker(Values& values, Context context)
    : values_(values), graph_(values.graph()), context_(std::move(context)) {
  std::set<int64_t> on_cpu;
  for (size_t k = 0; context_.placement && k < context_.placement->nodes.size(); ++k) {
    const Placement::Entry& entry = context_.placement->nodes[k];
    if (!entry.delegated && entry.subgraph == graph_.origin) on_cpu.insert(entry.node);
  }
  for (const Node& node : graph_.nodes) {
    NodeVerdict verdict = blank_verdict(node, context_.scope, context_.path, std::ssize(nodes_));
    if (context_.is_verified && !verdict.is_under_test) verdict.outcome = Outcome::kPass;
    verdict.note = context_.only_accepts                  ? "the target computes no values"
                   : has_subgraph(node)                   ? "only its first iteration was judged"
                   : !is_in_reference(node, graph_.opset) ? "the reference lacks the operator"
                                                          : "";
    verdict.is_on_cpu = on_cpu.contains(node.origin);
    nodes_.push_back({std::move(verdict)});
  }
}

std::vector<NodeVerdict> NodeChecker::verdicts() const {
  std::vector<NodeVerdict> all;
  for (size_t place = 0; place < nodes_.size(); ++place) {
    const Node& node = graph_.nodes[place];
    const NodeState& state = nodes_[place];
    // The nodes of a function stand for its call. A constant computes nothing, so it is left out.
    const bool is_replaced = node.calls_function && !state.inner.empty();
    if (state.verdict.is_blamed || (!is_constant_node(node) && !is_replaced))
      all.push_back(state.verdict);
    if (!all.empty() && all.back().outcome == Outcome::kPass) all.back().note.clear();
    append(all, state.inner);
  }
  return all;
}

void NodeChecker::judge_nodes() {
  // The host need not compute what follows the last node that gets a piece.
  int64_t end = std::ssize(graph_.nodes);
  while (end > 0 && !needs_piece(end - 1)) --end;
  for (int64_t first = 0; first < end; first += kNodesInAWindow) {
    Ints window;
    for (int64_t place = first; place < std::min(end, first + kNodesInAWindow); ++place)
      window.push_back(place);
    if (std::ranges::none_of(window, [&](int64_t place) { return needs_piece(place); })) continue;
    if (context_.target_session.is_out_of_time()) {
      for (const int64_t place : window) {
        if (needs_piece(place)) nodes_[place].verdict.note = kOutOfTime;
      }
      continue;
    }
    context_.target_session.show_progress(
        fmt::format("judging node {} of {} in a piece", first + 1, graph_.nodes.size()));
    values_.forget_before(first - kNodesInAWindow);
    judge_window(window);
  }
}

bool NodeChecker::needs_piece(int64_t place) const {
  const Node& node = graph_.nodes[place];
  if (nodes_[place].is_settled) return false;
  if (is_under_test(node) || has_subgraph(node) || node.calls_function) return true;
  return !nodes_[place].verdict.outcome && !nodes_[place].verdict.is_blamed &&
         !context_.only_accepts && !is_constant_node(node) && is_in_reference(node, graph_.opset);
}

void NodeChecker::judge_window(const Ints& nodes) {
  const PieceCutter& cutter = values_.cutter();
  Strings names = cutter.border_of(nodes);
  std::map<int64_t, Ints> neighbourhoods;  // of the nodes under test
  for (const int64_t place : nodes) {
    const bool is_tested = is_under_test(graph_.nodes[place]) && needs_piece(place);
    if (needs_piece(place)) append(names, cutter.border_of({place}));
    if (!is_tested) continue;
    neighbourhoods[place] = neighbourhood_of(place, values_);
    append(names, cutter.border_of(neighbourhoods[place]));
  }
  values_.capture(names);

  // A backend computes shapes and other fixed values when it loads a model, so they are constants
  // to the nodes that read them, and go in a piece of their own.
  std::array<Ints, 2> others;
  for (const int64_t place : nodes) {
    const Node& node = graph_.nodes[place];
    if (is_under_test(node) || has_subgraph(node) || node.calls_function) continue;
    if (needs_piece(place) && is_small_enough(place))
      others.at(values_.is_fixed(node.outputs.at(0)) ? 1 : 0).push_back(place);
  }
  for (const Ints& group : others) judge_side_by_side(group);
  for (const int64_t place : nodes) {
    if (neighbourhoods.contains(place)) judge_under_test(place, neighbourhoods[place]);
    judge_control_flow(place);
  }
}

// A node's bounds take several times the memory of its tensors.
bool NodeChecker::is_small_enough(int64_t place) {
  constexpr int64_t kMostElementsOfANode = 1 << 24;
  int64_t elements = 0;
  for (const std::string& name : values_.cutter().border_of({place}))
    elements += values_.find(name) ? values_.find(name)->size() : 0;
  if (elements > kMostElementsOfANode) {
    nodes_[place].verdict.note = "it is past the size that the reference judges";
    return false;
  }
  return !graph_.nodes[place].outputs.empty();
}

PieceVerdict NodeChecker::judge(const Ints& nodes, const Strings& outputs) {
  if (context_.target_session.is_out_of_time()) return {{}, {}, std::string(kOutOfTime)};
  const std::optional<Case> piece = values_.cut(nodes, outputs);
  if (!piece) return {{}, {}, "no host could give its inputs"};
  ++context_.model_check.distinct_pieces;
  // A documented rule may need a shape that the whole model does not declare, but the piece does.
  const bool failure_is_problem = context_.target_session.is_predicted && context_.path.empty() &&
                                  nodes.size() == 1 && !nodes_[nodes[0]].verdict.is_blamed;
  PieceVerdict verdict =
      verdict_on_piece(*piece, values_, context_.target_session, failure_is_problem);
  keep_errors(nodes, std::exchange(verdict.errors, {}));
  return verdict;
}

// A node keeps the error that it has from a tapped run, or from an earlier piece.
void NodeChecker::keep_errors(const Ints& nodes, const LayerErrors& errors) {
  for (const int64_t place : nodes) {
    NodeVerdict& verdict = nodes_[place].verdict;
    if (verdict.error || verdict.is_blamed) continue;
    for (const std::string& name : graph_.nodes[place].outputs) {
      if (errors.contains(name)) verdict.error = worse_of(verdict.error, errors.at(name));
    }
  }
}

// Verdicts are cached by the places of the nodes, and not by their structure. Two like nodes have
// different inputs, so their verdicts may differ.
const PieceVerdict& NodeChecker::judge_piece(const Ints& nodes) {
  const auto known = piece_verdicts_.find(nodes);
  return known != piece_verdicts_.end()
             ? known->second
             : piece_verdicts_.emplace(nodes, judge(nodes, {})).first->second;
}

void NodeChecker::judge_under_test(int64_t place, const Ints& around) {
  const PieceVerdict& alone = judge_piece({place});
  NodeVerdict& verdict = nodes_[place].verdict;
  verdict.outcome = alone.outcome;
  if (alone.outcome != Outcome::kAccepted) verdict.note = alone.note;
  if (alone.trial) add_problem({place}, *alone.trial);
  if (alone.outcome && !alone.trial && around.size() > 1) judge_together(around);
}

// Every result is made an output, so each node is judged from the target's own inputs to it. One
// run then verifies all the nodes. If it does not pass, they are halved.
void NodeChecker::judge_side_by_side(const Ints& nodes) {
  if (nodes.size() == 1) judge_other(nodes[0]);
  if (nodes.size() <= 1) return;
  Strings outputs;
  for (const int64_t place : nodes) append(outputs, graph_.nodes[place].outputs);
  std::erase(outputs, "");
  if (judge(nodes, outputs).outcome == Outcome::kPass) {
    for (const int64_t place : nodes) nodes_[place].verdict.outcome = Outcome::kPass;
    return;
  }
  const auto middle = nodes.begin() + std::ssize(nodes) / 2;
  judge_side_by_side({nodes.begin(), middle});
  judge_side_by_side({middle, nodes.end()});
}

void NodeChecker::judge_other(int64_t place) {
  const PieceVerdict& alone = judge_piece({place});
  NodeVerdict& verdict = nodes_[place].verdict;
  if (alone.trial && comes_from_cutting(place, *alone.trial)) {
    verdict.note = "cut out of the model it is wrong, but the model's outputs do not show that";
    return;
  }
  verdict.outcome = alone.outcome;
  verdict.note = alone.note;
  if (alone.trial) add_problem({place}, *alone.trial);
}

// In a piece, a fixed value becomes an input and an inner value becomes an output. A backend may
// treat those differently: it may hold a shape in 32 bits, or have no outputs of rank 0.
bool NodeChecker::comes_from_cutting(int64_t place, const Trial& trial) const {
  return context_.outputs_agree &&
         ((values_.is_fixed(graph_.nodes[place].outputs.at(0)) &&
           !nodes_[place].is_in_wrong_segment) ||
          std::ranges::count(trial.deviations, Deviation::Kind::kValues, &Deviation::kind) == 0);
}

// A loop is verified only as a whole, since its body is entered for the first iteration alone. If
// it is wrong, the nodes inside it say more, so it is blamed only where none of them is.
void NodeChecker::judge_control_flow(int64_t place) {
  const Node& node = graph_.nodes[place];
  const bool is_judged_whole = has_subgraph(node) && !is_under_test(node) &&
                               !context_.only_accepts && !nodes_[place].verdict.is_blamed &&
                               !has_property(node, OpProperty::kConditional) &&
                               is_in_reference(node, graph_.opset);
  if (is_judged_whole && judge_piece({place}).outcome == Outcome::kPass)
    nodes_[place].verdict.outcome = Outcome::kPass;
  look_inside(place);
  if (is_judged_whole && judge_piece({place}).trial &&
      std::ranges::none_of(nodes_[place].inner, &NodeVerdict::is_blamed))
    add_problem({place}, judge_piece({place}).trial.value());
}

void NodeChecker::look_inside(int64_t place) {
  const Node& node = graph_.nodes[place];
  NodeState& state = nodes_[place];
  if (has_property(node, OpProperty::kInitializesVariables)) {
    state.verdict.note = "the reference lacks the operator";
    return;
  }
  if (!has_subgraph(node) && !node.calls_function) return;
  if (context_.path.size() == 2 * kDeepestNesting) {
    state.verdict.note = "it is nested too deeply to be entered";
    return;
  }
  int64_t number = 0;
  for (InnerModel& inner : inner_models(node, values_)) {
    Context context = context_;
    context.scope = fmt::format("{} > {} > ", state.verdict.title, inner.title);
    append(context.path, {place, number++});
    context.is_verified = state.verdict.outcome == Outcome::kPass;
    // A backend loads both branches, so it may fail for the one that is not taken.
    if (!inner.runs && !(state.failure && inner.why_not.empty() &&
                         can_compute(*inner.source, inner.graph, inner.inputs, values_.hosts())))
      inner.why_not = "these inputs do not take that branch";
    if (state.failure == Outcome::kFallback) inner.why_not = "it runs on the CPU";
    if (!inner.why_not.empty()) {
      for (int64_t k = 0; k < std::ssize(inner.graph.nodes); ++k) {
        if (is_constant_node(inner.graph.nodes[k])) continue;
        NodeVerdict& verdict = state.inner.emplace_back(
            blank_verdict(inner.graph.nodes[k], context.scope, context.path, k));
        verdict.note = inner.why_not;
        verdict.ran = inner.runs;
      }
      continue;
    }
    Values values(*inner.source, inner.graph, inner.inputs, values_.hosts());
    NodeChecker checker(values, context);
    // If the node ran, a failure of its subgraph alone would only come from cutting that out. The
    // exception is a target of rules, which has not yet seen the inside of a function.
    const bool may_fail =
        state.failure || (node.calls_function && context_.target_session.is_predicted);
    if (const std::optional<Case> whole =
            may_fail ? values.cut(iota(std::ssize(inner.graph.nodes))) : std::nullopt) {
      const Execution execution = context_.target_session.run(*whole);
      if (execution.failure) checker.reduce_failure(*whole, execution);
    }
    checker.judge_nodes();
    append(state.inner, checker.verdicts());
  }
  if (!has_property(node, OpProperty::kConditional) || context_.only_accepts) return;
  state.verdict.note = "the branch that it takes is not verified";
  if (std::ranges::all_of(state.inner, [](const NodeVerdict& verdict) {
        return !verdict.ran || (verdict.outcome == Outcome::kPass && !verdict.is_blamed);
      }))
    state.verdict.outcome = Outcome::kPass;
}

}  // namespace opdiff
