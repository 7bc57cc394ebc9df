#include "harness/report/json.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "harness/findings/grouping.h"
#include "harness/findings/harm.h"
#include "harness/report/bisect_views.h"
#include "harness/report/bug_report.h"
#include "harness/report/cause_line.h"
#include "harness/report/evidence.h"
#include "harness/report/feature_table.h"
#include "harness/report/finding_id.h"
#include "harness/report/finding_text.h"
#include "harness/report/picture.h"
#include "harness/report/wording.h"

namespace opdiff {
namespace {

constexpr int kResultsVersion = 1;
// In the order of Command.
constexpr std::array<std::string_view, 4> kCommandNames{"test", "run", "golden", "check"};

Json profiles_json(const ProfileTally& tally) {
  Json json{{"equals", Json::array()},
            {"compared", Json::object()},
            {"unexplained", tally.unexplained},
            {"unexplained_steps_off", tally.unexplained_steps_off}};
  for (const Profile profile : tally.equalled()) json["equals"].push_back(name_of(profile));
  for (const auto& [profile, entry] : tally.by_profile) {
    json["compared"][std::string(name_of(profile))] = {
        {"cases", entry.cases}, {"equal", entry.equal}, {"steps_off", entry.steps_off}};
  }
  return json;
}

Json coverage_json(const Coverage& coverage, const Features& all) {
  const Strings untested = untested_features(coverage, all);
  return {{"features", all.size()},
          {"features_tested", all.size() - untested.size()},
          {"untested", untested},
          {"pairs_drawn", coverage.pair_draws.size()},
          {"pairs_tested", coverage.tested_pairs.size()}};
}

Json target_json(const TargetReport& target, const RunReport& run) {
  const Results& results = target.results;
  Json json = about_json(target);
  json.update({{"cases", results.counts().total()},
               {"seconds", results.elapsed.count()},
               {"counts", counts_json(results.counts())},
               {"bit_exact", results.bit_exact},
               {"extra_runs", results.extra_runs},
               {"replaced", results.replaced},
               {"undiagnosed", results.undiagnosed.total()},
               {"ops", Json::object()}});
  if (!results.limitations.empty()) json["limitations"] = results.limitations;
  if (run.has_baseline) json.update({{"gone", results.gone}, {"lost", losses_json(results)}});
  for (const auto& [family, tally] : results.by_family) {
    json["ops"][family] = {{"counts", counts_json(tally.all())},
                           {"largest_tenth", counts_json(tally.largest_tenth())}};
  }
  if (!results.profiles.by_profile.empty() || results.profiles.unexplained > 0)
    json["profiles"] = profiles_json(results.profiles);
  if (!run.seed) return json;
  for (const FeatureRow& row : feature_table(results))
    json["ops"][row.family]["features"][row.verdict] = row.features;
  json["coverage"] =
      coverage_json(results.coverage, all_features(run.families, target.target.format()));
  return json;
}

Json verdict_json(const Verdict& verdict, const TargetReport& target) {
  Json json{{"target", target.target.text},
            {"case", verdict.title},
            {"outcome", name_of(verdict.outcome)},
            {"bit_exact", verdict.bit_exact},
            {"is_line", verdict.is_line}};
  if (!verdict.placement.empty()) json["placement"] = verdict.placement;
  if (!verdict.limitation.empty()) json["limitation"] = verdict.limitation;
  if (!verdict.entry) return json;
  const Results& results = target.results;
  json["cause"] = cause_text(finding_of(results.log, *verdict.entry), target.target);
  const size_t finding = results.finding_with(*verdict.entry);
  if (finding < results.findings.size()) json["finding"] = id_of(results.findings[finding]);
  return json;
}

Json conditions_json(const Conditions& conditions) {
  // In the order of Condition::Test.
  constexpr std::array<std::string_view, 7> kTests{
      "one_of", "none_of", "holds", "at_least", "at_most", "not_multiple_of", "multiple_of"};
  Json list = Json::array();
  for (const Condition& each : conditions) {
    if (each.is_prerequisite()) continue;
    list.push_back({{"stage", each.trait.op},
                    {"key", each.trait.name},
                    {"test", kTests.at(static_cast<size_t>(each.test))},
                    {"value", each.test < Condition::Test::kHolds    ? Json(each.values)
                              : each.test == Condition::Test::kHolds ? Json(true)
                                                                     : Json(each.number)}});
  }
  return list;
}

Json triggers_json(const Finding& finding) {
  Json list = Json::array();
  for (const Diagnosis* each : finding.diagnoses()) {
    if (each->stored_words) {
      for (const auto& [line, text] : each->stored_words->triggers)
        list.push_back({{"case", line}, {"text", text}});
    } else if (each->trial.spec && (each->repeats_alone || list.empty())) {
      list.push_back({{"case", each->trial.title},
                      {"text", trigger_text(*each)},
                      {"outcome", name_of(each->outcome)},
                      {"conditions", conditions_json(each->trigger.conditions)}});
    }
  }
  return list;
}

}  // namespace

Json json_document(std::string_view format, int version, const Json& fields) {
  Json json{{"format", format}, {"version", version}};
  json.update(fields);
  return json;
}

Json target_fields(const TargetReport& target) {
  return {{"target", target.target.text},
          {"backend_version", target.version},
          {"basis", name_of(target.target.basis())}};
}

Json counts_json(const Counts& counts) {
  Json json = Json::object();
  for (const auto& [outcome, count] : counts) json[std::string(name_of(outcome))] = count;
  return json;
}

Json about_json(const TargetReport& target) {
  return {{"target", target.target.text},
          {"name", without_version(target.target.text)},
          {"backend_version", target.version},
          {"basis", name_of(target.target.basis())},
          {"format", name_of(target.target.format())}};
}

Json losses_json(const Results& results) {
  Json json{{"cases", results.lost_cases}, {"examples", Json::array()}};
  for (const Loss& loss : results.losses) {
    Json& entry = json["examples"].emplace_back(
        Json{{"case", loss.line}, {"before", name_of(loss.before)}, {"now", name_of(loss.now)}});
    if (loss.entry >= 0) entry["id"] = id_of(results.findings[results.finding_with(loss.entry)]);
  }
  return json;
}

Json group_fields(const Finding& finding) {
  Json samples = Json::array();
  for (const ValueSample& each : finding.sighting.samples)
    samples.push_back({each.line, each.checksum, each.tolerance});
  return {{"ops", finding.families},
          {"triggers", triggers_json(finding)},
          {"symptoms", other_symptoms(finding)},
          {"realistic", can_hit_real_models(finding)},
          {"samples", samples}};
}

Json card_json(const Finding& finding, const TargetReport& target, const RunReport& run) {
  Json json = finding_json(finding, target, run);
  json.update({{"remark", cause_remark(finding, target.target)},
               {"values", wrong_values_json(finding.trial)},
               {"picture", picture_json(finding.widest ? *finding.widest : finding.trial)},
               {"bug_report", with_known_releases(bug_report(finding, target, run),
                                                  folder_of(finding, target.target, run))}});
  return json;
}

Json finding_json(const Finding& finding, const TargetReport& target, const RunReport& run) {
  const Path folder = folder_of(finding, target.target, run);
  Json json = target_fields(target);
  json.update({{"op", finding.trial.family()},
               {"outcome", name_of(finding.outcome)},
               {"cause", cause_text(finding, target.target)},
               {"case", finding.trial.title},
               {"path", folder.string()},
               {"evidence", evidence_of(finding.trial)},
               {"found_in", finding.found_in},
               {"id", id_of(finding)},
               {"repeats_alone", finding.repeats_alone},
               {"shrunk", finding.shrunk},
               {"named", finding.hypothesis ? finding.hypothesis->cause.text : ""},
               {"cause_id", finding.hypothesis ? finding.hypothesis->cause.id : ""}});
  json.update(group_fields(finding));
  if (finding.trial.execution.failure) json["stage"] = finding.trial.execution.failure->stage;
  return json;
}

Json run_json(const RunReport& run) {
  Counts counts;
  Seconds elapsed{};
  Json findings = Json::array();
  Json targets = Json::array();
  Json verdicts = Json::array();
  for (const TargetReport& target : run.targets) {
    const Results& results = target.results;
    counts.add(results.counts());
    elapsed += results.elapsed;
    targets.push_back(target_json(target, run));
    for (const Finding& finding : results.findings) {
      const Sighting& sighting = finding.sighting;
      findings.push_back(finding_json(finding, target, run));
      findings.back().update({{"sightings", std::max<int64_t>(sighting.cases, 1)},
                              {"first_case", sighting.first_case},
                              {"known", sighting.is_known},
                              {"seconds", sighting.diagnosed_after.count()}});
    }
    for (const auto& verdict : results.verdicts)
      verdicts.push_back(verdict_json(verdict.second, target));
  }
  Json json = json_document("opdiff-results", kResultsVersion,
                            {{"opdiff", OPDIFF_VERSION},
                             {"command", kCommandNames.at(static_cast<size_t>(run.command))},
                             {"cases", counts.total()},
                             {"seconds", elapsed.count()},
                             {"counts", counts_json(counts)},
                             {"interrupted", run.interrupted}});
  if (run.seed)
    json.update({{"seed", *run.seed}, {"shard", run.shard}, {"generator", run.generator_version}});
  if (run.policy.precision.profile) json["profile"] = name_of(*run.policy.precision.profile);
  if (!run.seed) json["results"] = verdicts;
  json.update({{"findings", findings}, {"targets", targets}});
  return json;
}

}  // namespace opdiff
