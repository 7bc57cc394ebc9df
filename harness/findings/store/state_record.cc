// The counters and the coverage of a campaign, as a store holds them.

#include "harness/findings/store/records.h"

namespace opdiff {

void to_json(Json& json, const Feature& feature) {
  json = Strings{feature.family, feature.key, feature.value};
}

void from_json(const Json& json, Feature& feature) {
  feature = {json.at(0), json.at(1), json.at(2)};
}

void to_json(Json& json, const ValueSample& sample) {
  json = {sample.line, sample.checksum, sample.tolerance};
}

void from_json(const Json& json, ValueSample& sample) {
  sample = {json.at(0), json.at(1), json.at(2)};
}

void to_json(Json& json, const Loss& loss) {
  json = {loss.line, name_of(loss.before), name_of(loss.now), loss.entry};
}

void from_json(const Json& json, Loss& loss) {
  loss = {json.at(0), outcome_named(json.at(1).get<std::string>()),
          outcome_named(json.at(2).get<std::string>()), json.at(3)};
}

Json policy_record(const AccuracyPolicy& policy) {
  const Precision& precision = policy.precision;
  Json json{{"profile", precision.profile ? name_of(*precision.profile) : ""}};
  for (const auto& type :
       {precision.storage, precision.accumulator, precision.activation, precision.quantized})
    json["types"].push_back(type ? name_of(*type) : "");
  if (policy.tolerance)
    json["tolerance"] = {policy.tolerance->relative, policy.tolerance->absolute};
  return json;
}

AccuracyPolicy restored_policy(const Json& json) {
  const Strings types = json.at("types");
  AccuracyPolicy policy{{type_named(types.at(0)), type_named(types.at(1)), type_named(types.at(2)),
                         false, profile_named(json.at("profile").get<std::string>()),
                         type_named(types.at(3))}};
  if (json.contains("tolerance"))
    policy.tolerance = Tolerance{json["tolerance"].at(0), json["tolerance"].at(1)};
  return policy;
}

Json state_of(const Results& results) {
  const Coverage& coverage = results.coverage;
  Json json{{"seconds", results.elapsed.count()},
            {"bit_exact", results.bit_exact},
            {"extra_runs", results.extra_runs},
            {"replaced", results.replaced},
            {"undiagnosed", results.undiagnosed.total()},
            {"lost_cases", results.lost_cases},
            {"losses", results.losses},
            {"examples", coverage.examples},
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
  for (const LogEntry& entry : results.log) {
    const Sighting& each = entry.sighting;
    json["sightings"].push_back({each.first_case, each.diagnosed_after.count(), each.cases,
                                 each.is_known, each.features, each.realistic_cases,
                                 each.lost_cases, each.crashes, each.samples});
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
  results.lost_cases = state.value("lost_cases", 0);
  state.value("losses", Json::array()).get_to(results.losses);
  Coverage& coverage = results.coverage;
  state.value("examples", Json::array()).get_to(coverage.examples);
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
    Sighting& each = results.log.emplace_back().sighting;
    each = {row.at(0), Seconds(row.at(1).get<double>()), row.at(2), row.at(3),
            row.at(4).get<FeatureCounts>()};
    if (row.size() <= 5) continue;  // release 0.1 stored no more
    each.realistic_cases = row.at(5);
    each.lost_cases = row.at(6);
    row.at(7).get_to(each.crashes);
    row.at(8).get_to(each.samples);
  }
}

}  // namespace opdiff
