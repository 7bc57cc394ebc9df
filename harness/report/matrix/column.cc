#include "harness/report/matrix/column.h"

#include "fuzz/case/line.h"
#include "harness/report/cause_line.h"
#include "harness/report/json.h"
#include "harness/report/matrix/sources.h"
#include "harness/report/recorder.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr size_t kMostShardsNamed = 1000;

// One target of one file.
struct Part : StoredTarget {
  std::vector<CaseRecord> cases{};
  std::vector<size_t> places{};  // for each entry of its log, the place of its card in the column

  [[nodiscard]] std::string shard() const { return about.at("settings").at("shard"); }
  [[nodiscard]] int64_t shard_part(size_t k) const { return parse_int(split(shard(), '/').at(k)); }
  // Equal for the shards of one campaign.
  [[nodiscard]] std::string campaign() const {
    Json settings = about.at("settings");
    for (const char* key : {"targets", "opdiff"}) settings.erase(key);
    settings["shard"] = shard_part(1);
    return settings.dump();
  }
};

std::vector<Part> parts_in(const Path& file, bool with_cases) {
  std::vector<Part> parts;
  if (file.extension() == ".json") {
    for (StoredTarget& target : read_results_json(file)) parts.push_back({std::move(target)});
    return parts;
  }
  const ResultStore store(file);
  for (int64_t target = 0; target < store.targets(); ++target) {
    Part& part = parts.emplace_back(Part{store.load(target)});
    part.about["settings"] = store.settings();
    if (with_cases)
      store.for_each_case(target, [&](const CaseRecord& each) { part.cases.push_back(each); });
  }
  return parts;
}

// A copy of a shard must not count twice. The one that went farthest stays.
void add_part(std::vector<Part>& parts, Part part) {
  const auto twin = std::ranges::find_if(parts, [&](const Part& other) {
    return other.campaign() == part.campaign() && other.shard() == part.shard() &&
           !part.about.at("settings").at("seed").is_null();
  });
  if (twin == parts.end()) {
    parts.push_back(std::move(part));
  } else if (twin->results.counts().total() < part.results.counts().total()) {
    *twin = std::move(part);
  }
}

void note_shards(Column& column, const std::vector<Part>& parts) {
  std::map<std::string, std::set<int64_t>> present;
  for (const Part& part : parts) {
    present[part.campaign()].insert(part.shard_part(0));
    if (!part.about.at("finished").get<bool>()) column.unfinished_shards.push_back(part.shard());
  }
  for (const Part& part : parts) {
    const int64_t count = part.shard_part(1);
    std::set<int64_t>& seen = present[part.campaign()];
    for (int64_t shard = 1; shard <= count && column.missing_shards.size() < kMostShardsNamed;
         ++shard) {
      if (seen.insert(shard).second)
        column.missing_shards.push_back(fmt::format("{}/{}", shard, count));
    }
  }
}

void merge_findings(Column& column, std::vector<Part>& parts) {
  std::vector<const DiagnosisLog*> logs;
  for (const Part& part : parts) logs.push_back(&part.results.log);
  MergedLog merged = merge_logs(logs, column.policy);
  Results& results = column.results;
  results.log = std::move(merged.log);
  results.group(column.policy);
  for (Finding& finding : results.findings) {
    const auto [part, place] = merged.sources[finding.entries[0]];
    Json& card = column.cards.emplace_back(parts[part].cards[place]);
    finding.is_generated = true;
    card.update(group_fields(finding));
    card.update({{"cause", cause_line(finding, card.value("remark", ""))},
                 {"sightings", std::max<int64_t>(finding.sighting.cases, 1)},
                 {"known", finding.sighting.is_known}});
    card.erase("remark");
  }
  for (size_t part = 0; part < parts.size(); ++part) {
    for (const size_t entry : merged.places[part])
      parts[part].places.push_back(results.finding_with(entry));
  }
}

void add_worked_cases(Column& column, const Part& part) {
  const Json& settings = part.about.at("settings");
  const std::string campaign = settings.at("seed").is_null() ? "" : campaign_of(settings);
  auto worked = std::ranges::find(column.worked, campaign, &WorkedCases::campaign);
  if (worked == column.worked.end())
    worked = column.worked.insert(worked, {column.about.at("name"), campaign, {}, ""});
  std::set<std::string> lines;
  for (const Spec& spec : worked->cases) lines.insert(to_line(spec));
  for (const auto& [feature, line] : part.results.coverage.examples) {
    // An earlier shard may have an example of the feature already.
    const bool is_new = column.results.coverage.examples.emplace(feature, line).second;
    if ((is_new || part.shard_part(1) == 1) && lines.insert(line).second)
      worked->cases.push_back(parse_line(line));
  }
  // A case that was changed to avoid a known failure is not the one that its number stands for. The
  // store does not say which those are, so such a campaign gets no letters.
  if (part.results.replaced > 0) return;
  const int64_t count = part.shard_part(1);
  const int64_t offset = part.shard_part(0) - 1;
  for (const CaseRecord& each : part.cases) {
    const auto number = static_cast<size_t>(each.number * count + offset);
    if (number >= worked->outcomes.size()) worked->outcomes.resize(number + 1, kUnknownOutcome);
    worked->outcomes[number] = letter_of(each.outcome);
  }
}

void add_bare_cards(Column& column, const Part& part) {
  for (const Json& card : std::span(part.cards).subspan(part.places.size())) {
    const auto same = std::ranges::find_if(column.cards, [&](const Json& other) {
      return other.at("op") == card.at("op") && other.at("cause") == card.at("cause");
    });
    if (same == column.cards.end()) {
      column.cards.push_back(card);
    } else {
      (*same)["sightings"] = same->value("sightings", 0) + card.value("sightings", 0);
    }
  }
}

Column merged(std::vector<Part>& parts) {
  Column column{parts[0].about};
  column.policy = parts[0].policy;
  for (const char* key : {"settings", "finished"}) column.about.erase(key);
  std::set<int64_t> generators;
  for (const Part& part : parts) {
    const Json& settings = part.about.at("settings");
    if (!settings.at("seed").is_null()) generators.insert(settings.at("generator").get<int64_t>());
  }
  column.about["generators"] = generators;
  note_shards(column, parts);
  merge_findings(column, parts);
  for (Part& part : parts) {
    add_bare_cards(column, part);
    Results& results = column.results;
    results.elapsed += part.results.elapsed;
    add_worked_cases(column, part);
    results.undiagnosed.add(part.results.undiagnosed);
    results.lost_cases += part.results.lost_cases;
    results.gone.merge(part.results.gone);
    results.coverage.add(part.results.coverage);
    for (const auto& [family, tally] : part.results.by_family)
      results.by_family[family].by_size[0].add(tally.all());
    for (CaseRecord& each : part.cases) {
      if (each.entry >= 0) each.entry = static_cast<int64_t>(part.places.at(each.entry));
      column.cases.emplace(each.digest, std::move(each));
    }
  }
  return column;
}

}  // namespace

std::set<int64_t> generators_of(const Column& column) { return column.about.at("generators"); }

std::string note_on_generators(const std::set<int64_t>& versions) {
  if (versions.size() < 2) return "";
  return fmt::format(
      "Note: these runs have different generator versions ({}), so one seed drew different cases "
      "in them.",
      join(versions, ", "));
}

std::vector<Column> read_columns(const Strings& sources, bool with_cases) {
  std::map<std::pair<std::string, std::string>, std::vector<Part>> groups;
  for (const Path& file : result_files(sources)) {
    try {
      for (Part& part : parts_in(file, with_cases)) {
        auto& group = groups[{part.about.at("name"), part.about.at("backend_version")}];
        add_part(group, std::move(part));
      }
    } catch (const std::exception& error) {
      fail("cannot read the results in {}: {}", file.string(), error.what());
    }
  }
  OPDIFF_REQUIRE(!groups.empty(), "no target has results in {} yet", join(sources, ", "));
  std::vector<Column> columns;
  for (auto& group : groups) columns.push_back(merged(group.second));
  return columns;
}

}  // namespace opdiff
