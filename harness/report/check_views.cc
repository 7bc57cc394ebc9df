#include "harness/report/check_views.h"

#include "harness/report/check/data_set_views.h"
#include "harness/report/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int kCheckVersion = 1;
constexpr size_t kMostPlacesListed = 8;

std::string sharing_text(const CheckReport& report, const ModelFinding& each) {
  const std::string folder = folder_of(each.finding, report.target.target, report.run).string();
  switch (each.sharing) {
    case ModelFinding::Sharing::kSynthetic:
      return fmt::format("A reproducer with nothing of yours {}: {}",
                         each.finding.repeats_alone ? "fails too" : "failed once", folder);
    case ModelFinding::Sharing::kNeedsRealValues:
      return report.keeps_weights ? "It needs your real values or your own operators, so this "
                                    "reproducer HOLDS THEM: " +
                                        folder
                                  : "It needs your real values or your own operators, so there is "
                                    "no reproducer. --keep-weights writes "
                                    "one with them.";
    case ModelFinding::Sharing::kMayBeInvalid:
      return "There is no reproducer: the host refuses these nodes too, so they may not be valid.";
    default:
      return std::ranges::any_of(each.finding.trial.graph().nodes, &Node::calls_function)
                 ? "There is no reproducer, since it would have to hold a function of yours."
                 : "There is no reproducer: these nodes, written afresh, do not fail in that way.";
  }
}

std::string model_findings_text(const CheckReport& report) {
  std::string text;
  const auto add_line = [&](const std::string& line) { text += detail_line(line); };
  for (const ModelFinding& each : report.findings) {
    text += "\n" + finding_line(name_of(each.finding.outcome), each.finding.trial.family(),
                                cause_text(each.as_in_model(), report.target.target));
    for (size_t k = 0; k < std::min(each.places.size(), kMostPlacesListed); ++k) {
      const Problem& problem = *each.places[k];
      add_line(fmt::format("in {}{}",
                           problem.titles.size() > kMostPlacesListed
                               ? counted(std::ssize(problem.titles), "node")
                               : join(problem.titles, " with "),
                           problem.each_passes_alone ? "; each is right alone" : ""));
    }
    if (each.places.size() > kMostPlacesListed)
      add_line(fmt::format("and in {} more places", each.places.size() - kMostPlacesListed));
    if (!each.places[0]->trial.deviations.empty()) add_line(evidence_of(each.places[0]->trial));
    add_line(sharing_text(report, each));
  }
  return text;
}

// The nodes under test, each with its outcome. A diagnosis may have found wrong values imprecise or
// disputed.
std::vector<std::pair<const NodeVerdict*, std::string>> nodes_under_test(
    const CheckReport& report) {
  const std::map<std::string, Outcome> blamed = outcomes_of_blamed(report.findings);
  std::vector<std::pair<const NodeVerdict*, std::string>> nodes;
  for (const NodeVerdict& verdict : report.model_check->verdicts) {
    const std::optional<Outcome> outcome =
        verdict.is_blamed ? blamed.at(verdict.title) : verdict.outcome;
    if (verdict.is_under_test)
      nodes.emplace_back(&verdict, outcome ? name_of(*outcome) : "unjudged");
  }
  return nodes;
}

// The nodes that ran and are neither verified nor blamed, for one reason.
struct UnverifiedNodes {
  std::map<std::string, int64_t> operators;
  Strings titles;
};

// Grouped by whether they were compared with the host, and by the reason.
std::map<std::pair<bool, std::string>, UnverifiedNodes> unverified_nodes(
    const ModelCheck& model_check) {
  std::map<std::pair<bool, std::string>, UnverifiedNodes> groups;
  for (const NodeVerdict& verdict : model_check.verdicts) {
    if (!verdict.ran || verdict.is_blamed || verdict.assurance == Assurance::kVerified) continue;
    UnverifiedNodes& group = groups[{verdict.assurance == Assurance::kCompared, verdict.note}];
    ++group.operators[verdict.op];
    group.titles.push_back(verdict.title);
  }
  return groups;
}

std::string unverified_text(const ModelCheck& model_check) {
  std::string text;
  for (const auto& [key, group] : unverified_nodes(model_check)) {
    Strings parts;
    for (const auto& [op, count] : group.operators)
      parts.push_back(fmt::format("{} {}", count, op));
    text += printable_line(
        fmt::format("{}: {}: {}.", key.first ? "Only compared with the host" : "Not verified",
                    group.titles.size() == 1 ? group.titles[0] : join(parts, ", "), key.second));
  }
  return text;
}

// Empty if the model ran, but the reference cannot judge it as a whole.
std::optional<Outcome> whole_outcome(const CheckReport& report) {
  const ModelCheck& model_check = *report.model_check;
  if (model_check.failure) return outcome_of(*model_check.failure);
  // The most severe finding comes first. Its diagnosis may have found the wrong values to be only
  // imprecise or disputed.
  for (const ModelFinding& each : report.findings) {
    if (model_check.whole == Outcome::kMismatch && is_judged(each.finding.outcome))
      return each.finding.outcome;
  }
  return model_check.whole;
}

std::string whole_text(const CheckReport& report) {
  const std::optional<Outcome> outcome = whole_outcome(report);
  if (!report.model_check->failure && report.model_check->has_unknown_operators) return "unknown";
  if (outcome && outcome != Outcome::kInconclusive) return std::string(name_of(*outcome));
  return fmt::format(
      "{}{}",
      outcome ? "inconclusive, since its bound is too wide"
              : "ran. The reference cannot judge it in one piece",
      report.model_check->agrees_with_host ? ", but its outputs agree with the host's" : "");
}

Strings profile_names(const ProfileMatch& match) {
  Strings names;
  for (const Profile profile : match.profiles) names.emplace_back(name_of(profile));
  return names;
}

std::string profile_match_text(const ProfileMatch& match) {
  const std::string profiles = fmt::format("the profile{} {}", match.profiles.size() > 1 ? "s" : "",
                                           list_text(profile_names(match)));
  if (!match.left_at) {
    return fmt::format("It equals {} bit for bit, in {}.", profiles,
                       counted(match.layers, "integer layer"));
  }
  return fmt::format("It first leaves {} at {}{}.", profiles, *match.left_at,
                     match.steps_off > 0 ? ", by up to " + counted(match.steps_off, "step") : "");
}

Json profile_match_json(const ProfileMatch& match) {
  Json json{{"layers", match.layers}, {"equals", match.left_at ? Strings{} : profile_names(match)}};
  if (match.left_at) {
    json["left"] = {{"node", *match.left_at},
                    {"profiles", profile_names(match)},
                    {"steps_off", match.steps_off}};
  }
  return json;
}

std::string check_text(const CheckReport& report) {
  const ModelCheck& model_check = *report.model_check;
  std::string text =
      printable_line(fmt::format("== {} {}", report.target.target.text, report.target.version));
  text += basis_note(report.target.target);
  const auto add_line = [&](const std::string& line) { text += printable_line(line); };
  if (!report.generated_inputs.empty())
    add_line("Generated inputs: " + join(report.generated_inputs, ", "));
  text += data_sets_text(report);
  add_line(fmt::format("The whole model: {}.", whole_text(report)));
  for (const std::string& error : model_check.output_errors) add_line(error);
  if (!model_check.integer_layers.empty())
    add_line(profile_match_text(ProfileMatch(model_check.integer_layers)));
  text += model_findings_text(report) + "\n";
  if (!report.cure.empty())
    add_line(
        fmt::format("The target's option {} cures it: with that, this check finds nothing wrong.",
                    report.cure));
  // Any other verdict says this in its last line.
  const ModelVerdict& verdict = report.verdict;
  if (verdict.kind() == ModelVerdict::Kind::kFailed && !verdict.only_accepts)
    add_line(fmt::format("Verified against the reference: {} of {}.", verdict.verified,
                         counted(verdict.nodes, "node")));
  text += unverified_text(model_check);
  for (const std::string& note : model_check.notes) add_line(note);
  return text + parties_text(report);
}

}  // namespace

Json check_json(const CheckReport& report) {
  const ModelCheck& model_check = *report.model_check;
  // Each node under test counts as a case, and so does each failing place that has no such node.
  std::map<std::string, int64_t> counts;
  const auto under_test = nodes_under_test(report);
  std::set<std::string> titles;
  for (const auto& [verdict, outcome] : under_test) {
    titles.insert(verdict->title);
    ++counts[outcome];
  }
  size_t cases = under_test.size();
  for (const ModelFinding& each : report.findings) {
    for (const Problem* problem : each.places) {
      if (std::ranges::any_of(problem->titles,
                              [&](const std::string& title) { return titles.contains(title); }))
        continue;
      ++counts[std::string(name_of(each.finding.outcome))];
      ++cases;
    }
  }
  std::map<std::string, int64_t> other_operators;
  for (const NodeVerdict& verdict : model_check.verdicts) {
    if (verdict.ran && !verdict.is_under_test && !verdict.is_blamed &&
        verdict.assurance != Assurance::kVerified)
      ++other_operators[verdict.op];
  }
  const std::optional<Outcome> whole = whole_outcome(report);
  Json json = json_document("opdiff-check", kCheckVersion, {{"opdiff", OPDIFF_VERSION}});
  json.update(target_fields(report.target));
  json.update({{"cases", cases},
               {"seconds", report.elapsed.count()},
               {"counts", counts},
               {"whole_model", model_check.has_unknown_operators && !model_check.failure ? "unknown"
                               : whole ? name_of(*whole)
                                       : "ran"},
               {"partitions", model_check.placement.partitions()},
               {"generated_inputs", report.generated_inputs},
               {"distinct_pieces", model_check.distinct_pieces},
               {"findings", Json::array()},
               {"nodes", Json::array()},
               {"other_operators", other_operators},
               {"unverified", Json::array()},
               {"output_errors", model_check.output_errors},
               {"cure", report.cure.empty() ? Json() : Json(report.cure)},
               {"notes", model_check.notes}});
  json.update(verdict_fields(report.verdict));
  json.update(data_set_fields(report));
  if (!model_check.integer_layers.empty())
    json["profiles"] = profile_match_json(ProfileMatch(model_check.integer_layers));
  for (const auto& [key, group] : unverified_nodes(model_check))
    json["unverified"].push_back({{"reason", key.second},
                                  {"compared", key.first},
                                  {"operators", group.operators},
                                  {"nodes", group.titles}});
  for (const ModelFinding& each : report.findings) {
    constexpr std::array<std::string_view, 4> kSharing{"synthetic", "needs_real_values", "none",
                                                       "none"};
    Json& entry =
        json["findings"].emplace_back(finding_json(each.finding, report.target, report.run));
    entry["cause"] = cause_text(each.as_in_model(), report.target.target);
    if (!report.has_folder(each)) entry["path"] = nullptr;
    entry["reproducer"] = kSharing.at(static_cast<size_t>(each.sharing));
    for (const Problem* problem : each.places) entry["places"].push_back(problem->titles);
  }
  for (const auto& [verdict, outcome] : under_test)
    json["nodes"].push_back(
        {{"node", verdict->title}, {"outcome", outcome}, {"note", verdict->note}});
  return json;
}

View view_of(const CheckReport& report) {
  return {check_text(report), json_text(check_json(report)),
          verdict_text(report.verdict) +
              (!report.cure.empty() ? fmt::format(" The option {} cures it.", report.cure)
               : report.has_rewrite ? " `opdiff fix` tries to rewrite the model."
                                    : "")};
}

std::string verdict_text(const ModelVerdict& verdict) {
  using enum ModelVerdict::Kind;
  if (verdict.fails_for_exporter) {
    return verdict.faults == 0
               ? "Failed: the exporter is wrong."
               : fmt::format("Failed: the exporter is wrong, and the backend has {}.",
                             counted(verdict.faults, "finding"));
  }
  if (verdict.kind() == kFailed)
    return fmt::format("Failed: {}.", counted(verdict.faults, "finding"));
  if (verdict.kind() == kPassed) return "Passed.";
  std::string text =
      fmt::format("Incomplete: {} of {} nodes verified", verdict.verified, verdict.nodes);
  if (verdict.compared > 0)
    text += fmt::format(", and {} only compared with the host", verdict.compared);
  text += ".";
  if (verdict.differs_from_host) text += " An output differs from the host's.";
  if (verdict.unsettled_data_sets > 0)
    text += fmt::format(" Not verified: {}.", counted(verdict.unsettled_data_sets, "data set"));
  if (verdict.exporter != PartyVerdict::kRight) {
    text += verdict.exporter == PartyVerdict::kWrong ? " The exporter is wrong."
                                                     : " The exporter is not verified.";
  }
  if (verdict.tolerated > 0)
    text += fmt::format(" --fail-on leaves out {}.", counted(verdict.tolerated, "finding"));
  if (verdict.only_accepts && !verdict.has_findings) {
    text += verdict.has_unknown_operators ? " The rules do not know all of its operators."
                                          : " Accepted. No value was computed.";
  }
  return text;
}

Json verdict_fields(const ModelVerdict& verdict) {
  constexpr std::array<std::string_view, 3> kKindNames{"passed", "incomplete", "failed"};
  return {
      {"verdict", kKindNames.at(static_cast<size_t>(verdict.kind()))},
      {"coverage",
       {{"nodes", verdict.nodes}, {"verified", verdict.verified}, {"compared", verdict.compared}}}};
}

}  // namespace opdiff
