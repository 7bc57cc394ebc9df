#include "harness/report/json.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "harness/findings/identity.h"
#include "harness/report/bug_report.h"
#include "harness/report/evidence.h"
#include "harness/report/feature_table.h"
#include "harness/report/finding_text.h"
#include "harness/report/picture.h"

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
               {"undiagnosed", results.undiagnosed},
               {"ops", Json::object()}});
  if (!results.limitations.empty()) json["limitations"] = results.limitations;
  if (run.has_baseline) json["gone"] = results.gone;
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
            {"bit_exact", verdict.bit_exact}};
  if (!verdict.placement.empty()) json["placement"] = verdict.placement;
  if (!verdict.limitation.empty()) json["limitation"] = verdict.limitation;
  if (verdict.finding)
    json["cause"] =
        cause_text(target.results.known_findings.findings()[*verdict.finding], target.target);
  return json;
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

Json triggers_json(const Finding& finding) {
  Json list = Json::array();
  for (const Trigger& trigger : finding.triggers)
    list.push_back({{"case", to_line(trigger.shrunk())}, {"text", trigger.text()}});
  return list;
}

Json card_json(const Finding& finding, const TargetReport& target, const RunReport& run) {
  Json json = finding_json(finding, target, run);
  json.update({{"remark", cause_remark(finding, target.target)},
               {"values", wrong_values_json(finding.trial)},
               {"picture", picture_json(finding.widest ? *finding.widest : finding.trial)},
               {"bug_report", bug_report(finding, target, run)}});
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
               {"ops", finding.families},
               {"id", id_of(finding)},
               {"repeats_alone", finding.repeats_alone},
               {"shrunk", finding.shrunk},
               {"named", finding.hypothesis ? finding.hypothesis->cause.text : ""},
               {"cause_id", finding.hypothesis ? finding.hypothesis->cause.id : ""},
               {"triggers", triggers_json(finding)}});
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
    for (const size_t i : order_by_severity(results.known_findings.findings())) {
      findings.push_back(finding_json(results.known_findings.findings()[i], target, run));
      findings.back().update({{"sightings", results.sightings[i].cases},
                              {"first_case", results.sightings[i].first_case},
                              {"known", results.sightings[i].is_known},
                              {"seconds", results.sightings[i].diagnosed_after.count()}});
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
