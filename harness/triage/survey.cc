#include "harness/triage/survey.h"

#include <algorithm>

#include "fuzz/spec/keys.h"
#include "harness/judge/signature.h"
#include "harness/triage/inner.h"
#include "harness/triage/piece.h"
#include "harness/triage/reduce.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/registry.h"

namespace opdiff {
namespace {

// Of a model that is judged as a whole too, and whose values are all captured at once.
constexpr int64_t kMostBytesOfASmallModel = 16 << 20;
constexpr size_t kMostNodesOfASmallModel = 1000;
constexpr int kDeepestNesting = 8;

bool is_under_test(const Node& node) {
  return contains(kFamilies, family_of_operator(node.op_type)) || node.op_type == "tfl.WHILE";
}

bool is_known_operator(const Node& node, int opset) {
  try {
    operator_for(node, opset);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool is_small_model(const Graph& graph) {
  int64_t bytes = 0;
  for (const auto& constant : graph.constants) bytes += std::ssize(constant.second.bytes());
  return bytes <= kMostBytesOfASmallModel && graph.nodes.size() <= kMostNodesOfASmallModel;
}

class Surveyor {
 public:
  Surveyor(const Graph& graph, Values& values, const Examination& examination, Survey& survey,
           std::string scope, int depth)
      : graph_(graph),
        wiring_(graph),
        values_(values),
        examination_(examination),
        survey_(survey),
        scope_(std::move(scope)),
        depth_(depth) {}

  // `may_fail` is false inside a node that ran: a failure of its parts alone is then of our making.
  void run(const NamedTensors& inputs, bool may_fail) {
    Case whole{graph_, {inputs}, depth_ == 0 ? values_.source().bytes() : ""};
    if (depth_ > 0)
      whole = cut(graph_, first_axes(std::ssize(graph_.nodes)), values_).value_or(whole);
    const Execution execution =
        may_fail && !whole.model_bytes.empty() ? examination_.run(whole) : Execution{};
    if (!is_small_model(graph_)) std::string().swap(whole.model_bytes);
    if (depth_ == 0) {
      survey_.failure = execution.failure;
      survey_.placement = execution.placement;
      survey_.only_accepts = execution.only_accepts;
    }
    capture_values();
    if (execution.failure) reduce_failures(whole, execution);
    for (int64_t place = 0; place < std::ssize(graph_.nodes); ++place) {
      if (is_under_test(graph_.nodes[place])) judge_node(place);
      look_inside(place);
    }
    if (depth_ == 0 && !execution.failure && !whole.model_bytes.empty())
      judge_whole(std::move(whole));
    for (int64_t place = 0; place < std::ssize(graph_.nodes); ++place) {
      const Node& node = graph_.nodes[place];
      if (!is_under_test(node) && !judged_.contains(place) && node.op_type != "Constant")
        ++survey_.other_operators[std::string(without_prefix(node.op_type))];
    }
  }

 private:
  void capture_values() {
    const bool takes_all = is_small_model(graph_);
    Strings names;
    for (int64_t place = 0; place < std::ssize(graph_.nodes); ++place) {
      const Node& node = graph_.nodes[place];
      if (takes_all || has_subgraph(node)) append(names, reads_of(node));
      if (!is_under_test(node)) continue;
      append(names, border_of(graph_, {place}));
      append(names, border_of(graph_, neighbourhood(place)));
    }
    for (const Port& port : graph_.outputs) names.push_back(port.name);
    values_.capture(names);
  }

  void add_problem(const Ints& nodes, Trial trial, bool needs_neighbours = false) {
    Strings titles;
    for (const int64_t place : nodes) titles.push_back(scope_ + node_title(graph_.nodes[place]));
    failing_.insert(nodes.begin(), nodes.end());
    trial.built.test.model_bytes.clear();
    survey_.problems.push_back(
        {depth_ == 0 ? nodes : Ints{}, std::move(titles), std::move(trial), needs_neighbours});
  }

  void reduce_failures(const Case& whole, const Execution& execution) {
    bool is_complete = true;
    for (Culprit& culprit :
         find_culprits(graph_, values_, whole, execution, examination_, is_complete)) {
      Trial trial{std::nullopt, "", {std::move(culprit.piece), {}, {}}};
      trial.execution = std::move(culprit.execution);
      trial.outcome = outcome_of(trial.execution.failure.value_or(Failure{}));
      (trial.outcome == Outcome::kFallback ? fallen_back_ : not_run_)
          .insert(culprit.nodes.begin(), culprit.nodes.end());
      add_problem(culprit.nodes, std::move(trial));
    }
    if (!is_complete)
      survey_.notes.push_back(scope_ +
                              "Some of the model could not be run without the failing nodes, so it "
                              "may have more problems.");
  }

  // The nodes that an optimiser could fuse with this one. It sees through those that only change
  // the form of a tensor.
  [[nodiscard]] Ints neighbourhood(int64_t centre) const {
    std::set<int64_t> nodes{centre};
    for (const bool upstream : {true, false}) {
      Ints front{centre};
      for (int distance = 0; distance < 3; ++distance) {
        for (const int64_t from : std::exchange(front, {})) {
          for (const int64_t next : adjacent(from, upstream)) {
            const Node& node = graph_.nodes[next];
            if (!is_known_operator(node, graph_.opset) || has_subgraph(node) ||
                values_.is_fixed(node.outputs.at(0)))
              continue;
            const bool is_thin =
                is_one_of(lower_case(without_prefix(node.op_type)),
                          {"squeeze", "unsqueeze", "reshape", "transpose", "cast", "quantizelinear",
                           "dequantizelinear", "quantize", "dequantize"});
            if (nodes.insert(next).second && is_thin) front.push_back(next);
          }
        }
      }
    }
    return {nodes.begin(), nodes.end()};
  }

  [[nodiscard]] Ints adjacent(int64_t place, bool upstream) const {
    Ints nodes;
    for (const std::string& name :
         upstream ? graph_.nodes[place].inputs : graph_.nodes[place].outputs) {
      const std::optional<int64_t> producer = wiring_.producer(name);
      append(nodes, !upstream ? wiring_.readers(name) : producer ? Ints{*producer} : Ints{});
    }
    return nodes;
  }

  struct Judgement {
    std::optional<Trial> trial;  // kept only if it is wrong
    std::optional<Outcome> outcome;
    std::string note;
  };

  const Judgement& judge_piece(const Ints& nodes) {
    const std::optional<Case> piece = cut(graph_, nodes, values_);
    const auto [entry, is_new] = judgements_.try_emplace(piece ? identity_of(*piece) : "");
    Judgement& judgement = entry->second;
    if (!piece) judgement.note = "no host could give its inputs";
    if (!piece || !is_new) return judgement;
    ++survey_.distinct_pieces;
    std::optional<Trial> trial = examination_.judge(*piece, &judgement.note);
    if (!trial) return judgement;
    // A rule may need a shape that only the piece shows.
    const bool is_predicted = examination_.is_predicted && depth_ == 0 && nodes.size() == 1 &&
                              trial->failed() && !failing_.contains(nodes[0]);
    if (trial->execution.failure && !is_predicted) {
      judgement.note = fmt::format("alone, it gives: {}: {}", name_of(trial->outcome),
                                   gist_of(trial->execution.failure->message));
    } else {
      judgement.outcome = trial->outcome;
    }
    if (trial->outcome == Outcome::kMismatch || is_predicted) judgement.trial = std::move(trial);
    return judgement;
  }

  void judge_node(int64_t place) {
    const Judgement& alone = judge_piece({place});
    NodeVerdict verdict{scope_ + node_title(graph_.nodes[place]), alone.outcome, alone.note};
    if (alone.trial) add_problem({place}, *alone.trial);
    const Ints around = neighbourhood(place);
    if (alone.outcome && !alone.trial && around.size() > 1 &&
        judge_together(around) == Outcome::kMismatch)
      verdict.outcome = Outcome::kMismatch;
    if (!alone.outcome && failing_.contains(place))
      verdict.note = "it does not run; see the findings";
    survey_.verdicts.push_back(std::move(verdict));
  }

  // Nodes that are wrong alone are left out: they would hide a fault of fusion.
  std::optional<Outcome> judge_together(Ints nodes) {
    if (const Judgement& together = judge_piece(nodes); !together.trial) {
      if (together.outcome == Outcome::kPass) judged_.insert(nodes.begin(), nodes.end());
      return together.outcome;
    }
    std::erase_if(nodes, [&](int64_t place) {
      return failing_.contains(place) ||
             (is_under_test(graph_.nodes[place]) && judge_piece({place}).trial);
    });
    if (nodes.empty() || !judge_piece(nodes).trial) return std::nullopt;
    nodes = fewest_nodes(std::move(nodes),
                         [&](const Ints& fewer) { return judge_piece(fewer).trial.has_value(); });
    add_problem(nodes, judge_piece(nodes).trial.value_or(Trial{}), nodes.size() > 1);
    return Outcome::kMismatch;
  }

  void judge_whole(Case whole) {
    if (!graph_.variables.empty()) whole.calls.push_back(whole.calls[0]);
    const std::optional<Trial> trial = examination_.judge(whole);
    if (!trial) return;
    survey_.whole = trial->outcome;
    const Ints all = first_axes(std::ssize(graph_.nodes));
    if (trial->outcome == Outcome::kPass) judged_.insert(all.begin(), all.end());
    if (trial->outcome == Outcome::kMismatch && judge_together(all) != Outcome::kMismatch &&
        survey_.problems.empty())
      add_problem(all, *trial, true);
  }

  void look_inside(int64_t place) {
    const Node& node = graph_.nodes[place];
    if (depth_ == kDeepestNesting || node.op_type == "tfl.CALL_ONCE") return;
    for (InnerModel& inner : inner_models(node, values_)) {
      const std::string scope = fmt::format("{}{} > {} > ", scope_, node_title(node), inner.title);
      if (fallen_back_.contains(place)) inner.why_not = "it runs on the CPU";
      if (!inner.why_not.empty()) {
        for (const Node& own : inner.graph.nodes) {
          if (is_under_test(own))
            survey_.verdicts.push_back({scope + node_title(own), std::nullopt, inner.why_not});
        }
        continue;
      }
      Values values(*inner.source, inner.graph, inner.inputs, values_.hosts());
      const bool did_not_run = not_run_.contains(place);
      Surveyor(inner.graph, values, examination_, survey_, scope, depth_ + 1)
          .run(inner.inputs, did_not_run);
    }
  }

  const Graph& graph_;
  Wiring wiring_;
  Values& values_;
  const Examination& examination_;
  Survey& survey_;
  std::string scope_;
  int depth_;
  std::map<std::string, Judgement> judgements_;  // by identity
  std::set<int64_t> failing_;
  std::set<int64_t> fallen_back_;
  std::set<int64_t> not_run_;
  std::set<int64_t> judged_;
};

}  // namespace

Survey survey_model(const Graph& graph, const NamedTensors& inputs, Values& values,
                    const Examination& examination) {
  Survey survey;
  Surveyor(graph, values, examination, survey, "", 0).run(inputs, true);
  if (!values.host_error().empty())
    survey.notes.push_back("The host could not run all of the model: " + values.host_error());
  return survey;
}

std::string node_title(const Node& node) {
  const std::string_view op = without_prefix(node.op_type);
  const std::string output =
      node.has_output(0) || node.outputs.size() < 2
          ? join(std::span(node.outputs).first(std::min<size_t>(1, node.outputs.size())), "")
          : node.outputs[1];
  if (format_of(node.op_type) == Format::kTflite)
    return fmt::format("node {} ({}, giving '{}')", node.name, op, output);
  return node.name.empty() ? fmt::format("the {} that gives '{}'", op, output)
                           : fmt::format("'{}' ({})", node.name, op);
}

}  // namespace opdiff
