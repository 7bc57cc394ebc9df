#include "harness/findings/store/records.h"

#include "fuzz/case/line.h"
#include "harness/diagnose/diagnose.h"
#include "harness/judge/cause_aliases.h"
#include "reference_ops/core/text.h"
#include "targets/worker/message.h"

namespace opdiff {

NLOHMANN_JSON_SERIALIZE_ENUM(Failure::Kind, {{Failure::Kind::kRefused, "refused"},
                                             {Failure::Kind::kFallback, "fallback"},
                                             {Failure::Kind::kCrash, "crash"},
                                             {Failure::Kind::kTimeout, "timeout"}})

namespace {

Json trial_record(const Trial& trial, const std::string& role, Message& outputs) {
  const Execution& execution = trial.execution;
  const bool has_too_many =
      !trial.deviations.empty() && trial.deviations[0].kind == Deviation::Kind::kCount;
  Json json{{"case", trial.title}, {"placement", Json::array()}, {"too_many", has_too_many}};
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

Json trigger_record(const Trigger& trigger) {
  Json json{{"is_exact", trigger.is_exact}, {"conditions", Json::array()}};
  for (const Condition& each : trigger.conditions)
    json["conditions"].push_back(
        {each.test, each.trait.op, each.trait.name, each.trait.role, each.number, each.values});
  return json;
}

void restore_trigger(const Json& json, Trigger& trigger) {
  trigger.is_exact = json.at("is_exact");
  for (const Json& row : json.at("conditions")) {
    trigger.conditions.push_back({row.at(0),
                                  {row.at(1), row.at(2), row.at(3)},
                                  row.at(4),
                                  row.at(5).get<std::set<std::string>>()});
  }
}

std::vector<Traits> traits_of_lines(const Strings& lines) {
  std::vector<Traits> all;
  for (const std::string& line : lines) all.push_back(Trial::of(parse_line(line)).traits);
  return all;
}

// Earlier releases stored a finding's words, and the cases that its conditions were learned from.
void restore_from_words(const Json& json, const Json& card, Diagnosis& diagnosis) {
  StoredWords words{card.at("id"), card.at("cause"), json.at("families").get<Strings>(), {}};
  for (const Json& trigger : card.at("triggers"))
    words.triggers.emplace_back(trigger.at("case"), trigger.at("text"));
  diagnosis.stored_words = std::move(words);
  if (json.at("triggers").empty()) return;
  const Json& first = json["triggers"][0];
  diagnosis.trigger =
      fit_trigger({traits_of_lines(first.at("showing")), traits_of_lines(first.at("spared"))});
}

}  // namespace

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + (indent < 0 ? "" : "\n");
}

FindingRecord record_of(const LogEntry& entry) {
  const Diagnosis& diagnosis = *entry.diagnosis;
  Message outputs{Message::Kind::kDone};
  Json json{{"trial", trial_record(diagnosis.trial, "trial", outputs)},
            {"found_in", entry.found_in},
            {"outcome", name_of(diagnosis.outcome)},
            {"variant", hypothesis_record(diagnosis.hypothesis)},
            {"beside", Json::array()},
            {"signature", diagnosis.signature},
            {"trigger", trigger_record(diagnosis.trigger)},
            {"largest_error", diagnosis.largest_error},
            {"needs_rare_values", diagnosis.needs_rare_values},
            {"shrunk", diagnosis.shrunk},
            {"repeats_alone", diagnosis.repeats_alone},
            {"damages_memory", diagnosis.damages_memory},
            {"has_stable_values", diagnosis.has_stable_values},
            {"is_spare", entry.is_spare}};
  if (const std::optional<Symptom>& symptom = diagnosis.symptom)
    json["symptom"] = {symptom->kind, symptom->output, symptom->number, name_of(symptom->type),
                       symptom->axis};
  if (diagnosis.widest) json["widest"] = trial_record(*diagnosis.widest, "widest", outputs);
  for (const FaultHypothesis* hypothesis : diagnosis.beside)
    json["beside"].push_back(hypothesis_record(hypothesis));
  if (entry.origin) {
    json["origin"] = trial_record(entry.origin->trial, "origin", outputs);
    json["origin"].update(
        {{"number", entry.origin->number}, {"outcome", name_of(entry.origin->outcome)}});
  }
  return {std::move(json), encode(outputs).substr(sizeof(uint32_t))};
}

void restore_entry(const FindingRecord& record, const Json& card, const AccuracyPolicy& policy,
                   LogEntry& entry) {
  const Json& json = record.fields;
  const Message outputs = decode(record.outputs);
  const auto outcome_in = [](const Json& part) {
    return outcome_named(part.at("outcome").get<std::string>());
  };
  Diagnosis diagnosis =
      diagnosis_as_it_is(restored_trial(json.at("trial"), "trial", outputs, policy));
  diagnosis.outcome = outcome_in(json);
  diagnosis.hypothesis = restored_hypothesis(json.at("variant"));
  diagnosis.signature = json.at("signature");
  diagnosis.largest_error = json.value("largest_error", 0.0);
  diagnosis.needs_rare_values = json.at("needs_rare_values");
  diagnosis.shrunk = json.at("shrunk");
  diagnosis.repeats_alone = json.at("repeats_alone");
  diagnosis.damages_memory = json.value("damages_memory", false);
  diagnosis.has_stable_values = json.value("has_stable_values", false);
  if (const Json row = json.value("symptom", Json()); !row.is_null())
    diagnosis.symptom = Symptom{row.at(0), row.at(1), row.at(2),
                                type_named(row.at(3).get<std::string>()).value(), row.at(4)};
  if (json.contains("widest"))
    diagnosis.widest = restored_trial(json["widest"], "widest", outputs, policy);
  for (const Json& each : json.value("beside", Json::array())) {
    if (const FaultHypothesis* hypothesis = restored_hypothesis(each))
      diagnosis.beside.push_back(hypothesis);
  }
  if (json.contains("trigger")) {
    restore_trigger(json["trigger"], diagnosis.trigger);
  } else {
    restore_from_words(json, card, diagnosis);
  }
  entry.diagnosis = std::make_shared<Diagnosis>(std::move(diagnosis));
  entry.found_in = json.at("found_in");
  entry.is_spare = json.value("is_spare", false);
  if (json.contains("origin")) {
    const Json& origin = json["origin"];
    entry.origin = Origin{origin.at("number"), outcome_in(origin),
                          restored_trial(origin, "origin", outputs, policy)};
  }
}

}  // namespace opdiff
