#include "harness/findings/store/records.h"

#include "fuzz/case/line.h"
#include "harness/judge/cause_aliases.h"
#include "reference_ops/core/text.h"
#include "targets/worker/message.h"

namespace opdiff {

NLOHMANN_JSON_SERIALIZE_ENUM(Failure::Kind, {{Failure::Kind::kRefused, "refused"},
                                             {Failure::Kind::kFallback, "fallback"},
                                             {Failure::Kind::kCrash, "crash"},
                                             {Failure::Kind::kTimeout, "timeout"}})

void to_json(Json& json, const Feature& feature) {
  json = Strings{feature.family, feature.key, feature.value};
}

void from_json(const Json& json, Feature& feature) {
  feature = {json.at(0), json.at(1), json.at(2)};
}

namespace {

Json trial_record(const Trial& trial, const std::string& role, Message& outputs) {
  const Execution& execution = trial.execution;
  Json json{{"case", trial.title}, {"placement", Json::array()}};
  for (size_t call = 0; call < execution.outputs.size(); ++call) {
    for (const Tensor& tensor : execution.outputs[call]) {
      outputs.names.push_back(role + std::to_string(call));
      outputs.tensors.push_back(tensor);
    }
  }
  for (const Placement::Entry& node : execution.placement.nodes)
    json["placement"].push_back({node.subgraph, node.node, node.op, node.delegated});
  if (const std::optional<Failure>& failure = execution.failure)
    json["failure"] = {failure->kind, failure->stage, failure->message, failure->last_output,
                       failure->is_from_log};
  return json;
}

Trial restored_trial(const Json& json, const std::string& role, const Message& outputs,
                     const AccuracyPolicy& policy) {
  Trial trial = Trial::of(parse_line(json.at("case").get<std::string>()));
  Execution stored{std::vector<Tensors>(trial.built.test.calls.size())};
  for (size_t k = 0; k < outputs.names.size(); ++k) {
    if (outputs.names[k].starts_with(role))
      stored.outputs.at(parse_int(outputs.names[k].substr(role.size())))
          .push_back(outputs.tensors[k]);
  }
  for (const Json& node : json.at("placement"))
    stored.placement.nodes.push_back({node.at(0), node.at(1), node.at(2), node.at(3)});
  if (json.contains("failure")) {
    const Json& failure = json["failure"];
    stored.failure = {failure.at(0), failure.at(1), failure.at(2), failure.at(3), failure.at(4)};
  }
  // The stored outputs may be those of the case's twin, which has more outputs.
  const auto replay = [&](const Case& test) {
    Execution execution = stored;
    for (Tensors& call : execution.outputs) {
      if (!json.value("too_many", false))
        call.resize(std::min(call.size(), test.graph.outputs.size()));
    }
    return execution;
  };
  run_and_judge(trial, replay, policy);
  return trial;
}

Json hypothesis_record(const FaultHypothesis* hypothesis) {
  return hypothesis ? Json(Strings{hypothesis->cause.text, join(hypothesis->op_types, ","),
                                   hypothesis->cause.id})
                    : Json();
}

// Null if none was stored, or if only a later release knows it. Release 0.1 stored no id.
const FaultHypothesis* restored_hypothesis(const Json& json) {
  if (json.is_null()) return nullptr;
  const Strings fields = json;
  const std::string_view id = fields.size() > 2 ? fields[2] : id_with_alias(fields.at(0));
  const FaultHypothesis* found = nullptr;
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if (hypothesis.cause.id != id) continue;
    // Several operators may have the same cause.
    if (join(hypothesis.op_types, ",") == fields.at(1)) return &hypothesis;
    found = &hypothesis;
  }
  return found;
}

}  // namespace

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + (indent < 0 ? "" : "\n");
}

FindingRecord record_of(const Finding& finding) {
  Message outputs{Message::Kind::kDone};
  Json json{{"trial", trial_record(finding.trial, "trial", outputs)},
            {"found_in", finding.found_in},
            {"outcome", name_of(finding.outcome)},
            {"variant", hypothesis_record(finding.hypothesis)},
            {"headline", finding.headline},
            {"signature", finding.signature},
            {"telling", finding.has_specific_symptom},
            {"families", finding.families},
            {"needs_rare_values", finding.needs_rare_values},
            {"shrunk", finding.shrunk},
            {"repeats_alone", finding.repeats_alone},
            {"triggers", Json::array()},
            {"entangled", Json::array()}};
  const std::vector<Deviation>& deviations = finding.trial.deviations;
  json["trial"]["too_many"] = !deviations.empty() && deviations[0].kind == Deviation::Kind::kCount;
  if (finding.widest) json["widest"] = trial_record(*finding.widest, "widest", outputs);
  for (const FaultHypothesis* hypothesis : finding.required_faults)
    json["entangled"].push_back(hypothesis_record(hypothesis));
  for (const Trigger& trigger : finding.triggers) {
    const Trigger::Evidence evidence = trigger.evidence();
    json["triggers"].push_back({{"showing", evidence.showing},
                                {"spared", evidence.passing},
                                {"narrowing", evidence.narrowing},
                                {"spared_from_afar", evidence.passing_random_cases}});
  }
  return {std::move(json), encode(outputs).substr(sizeof(uint32_t))};
}

Finding restored_finding(const FindingRecord& record, const AccuracyPolicy& policy) {
  const Json& json = record.fields;
  const Message outputs = decode(record.outputs);
  Finding finding{restored_trial(json.at("trial"), "trial", outputs, policy),
                  json.at("found_in"),
                  outcome_named(json.at("outcome").get<std::string>()),
                  restored_hypothesis(json.at("variant")),
                  json.at("headline"),
                  json.at("signature"),
                  json.at("telling")};
  json.at("families").get_to(finding.families);
  finding.needs_rare_values = json.at("needs_rare_values");
  finding.shrunk = json.at("shrunk");
  finding.repeats_alone = json.at("repeats_alone");
  if (json.contains("widest"))
    finding.widest = restored_trial(json["widest"], "widest", outputs, policy);
  for (const Json& entry : json.at("entangled")) {
    if (const FaultHypothesis* hypothesis = restored_hypothesis(entry))
      finding.required_faults.push_back(hypothesis);
  }
  for (const Json& entry : json.at("triggers")) {
    finding.triggers.emplace_back(Trigger::Evidence{entry.at("showing"), entry.at("spared"),
                                                    entry.at("narrowing"),
                                                    entry.at("spared_from_afar")});
  }
  return finding;
}

Json state_of(const Results& results) {
  const Coverage& coverage = results.coverage;
  Json json{{"seconds", results.elapsed.count()},
            {"bit_exact", results.bit_exact},
            {"extra_runs", results.extra_runs},
            {"replaced", results.replaced},
            {"undiagnosed", results.undiagnosed},
            {"gone", results.gone},
            {"limitations", results.limitations},
            {"tested", coverage.tested},
            {"passed", coverage.passed},
            {"passes", coverage.passes},
            {"pair_draws", coverage.pair_draws},
            {"tested_pairs", coverage.tested_pairs},
            {"unexplained", {results.profiles.unexplained, results.profiles.unexplained_steps_off}},
            {"profiles", Json::object()},
            {"sightings", Json::array()}};
  for (const auto& [profile, entry] : results.profiles.by_profile)
    json["profiles"][std::string(name_of(profile))] = {entry.cases, entry.equal, entry.steps_off};
  for (const Sighting& each : results.sightings) {
    json["sightings"].push_back(
        {each.first_case, each.diagnosed_after.count(), each.cases, each.is_known, each.features});
  }
  return json;
}

void restore_state(const Json& state, Results& results) {
  results.elapsed = Seconds(state.at("seconds").get<double>());
  results.bit_exact = state.at("bit_exact");
  results.extra_runs = state.at("extra_runs");
  results.replaced = state.at("replaced");
  state.at("gone").get_to(results.gone);
  state.value("limitations", Json::object()).get_to(results.limitations);
  Coverage& coverage = results.coverage;
  state.at("tested").get_to(coverage.tested);
  state.at("passed").get_to(coverage.passed);
  state.at("passes").get_to(coverage.passes);
  state.at("pair_draws").get_to(coverage.pair_draws);
  state.at("tested_pairs").get_to(coverage.tested_pairs);
  results.profiles.unexplained = state.at("unexplained").at(0);
  results.profiles.unexplained_steps_off = state.at("unexplained").at(1);
  for (const auto& entry : state.at("profiles").items()) {
    const Json& row = entry.value();
    if (const std::optional<Profile> profile = profile_named(entry.key()))
      results.profiles.by_profile[*profile] = {row.at(0), row.at(1), row.at(2)};
  }
  for (const Json& row : state.at("sightings")) {
    results.sightings.push_back({row.at(0), Seconds(row.at(1).get<double>()), row.at(2), row.at(3),
                                 row.at(4).get<FeatureCounts>()});
  }
}

}  // namespace opdiff
