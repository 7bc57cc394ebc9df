#include "harness/report/matrix/column.h"

#include "harness/report/cause_line.h"
#include "harness/report/json.h"
#include "harness/report/matrix/sources.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr size_t kMostShardsNamed = 1000;

// One target of one file.
struct Part : StoredTarget {
  std::vector<CaseRecord> cases{};
  std::vector<size_t> places{};  // of its findings, in the column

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

// Merges the findings by the rules of a single run. Those with a named cause go first, so that they
// can absorb unnamed findings that are only their symptoms.
void merge_findings(Column& column, std::vector<Part>& parts) {
  std::multimap<std::tuple<bool, bool, int64_t>, std::pair<Part*, size_t>> ordered;
  for (Part& part : parts) {
    for (const Finding& finding : part.results.known_findings.findings()) {
      const size_t k = part.places.size();
      part.places.emplace_back();
      const int64_t number =
          part.results.sightings.at(k).first_case * part.shard_part(1) + part.shard_part(0);
      ordered.insert({{!finding.shrunk, !finding.hypothesis, number}, {&part, k}});
    }
  }
  Results& results = column.results;
  for (const auto& entry : ordered) {
    const auto [part, k] = entry.second;
    const Finding& finding = part->results.known_findings.findings()[k];
    const size_t place = part->places[k] = parts.size() == 1
                                               ? results.known_findings.restore(finding)
                                               : results.known_findings.learn(finding);
    if (place == column.cards.size()) column.cards.push_back(part->cards[k]);
    results.sightings.resize(column.cards.size());
    results.sightings[place].add(part->results.sightings[k]);
  }
  for (size_t place = 0; place < column.cards.size(); ++place) {
    Json& card = column.cards[place];
    const Finding& finding = results.known_findings.findings()[place];
    card.update({{"cause", cause_line(finding) + card.value("remark", "")},
                 {"ops", finding.families},
                 {"shrunk", finding.shrunk},
                 {"triggers", triggers_json(finding)},
                 {"sightings", results.sightings[place].cases},
                 {"known", results.sightings[place].is_known}});
    card.erase("remark");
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
    results.undiagnosed += part.results.undiagnosed;
    results.gone.merge(part.results.gone);
    results.coverage.add(part.results.coverage);
    for (const auto& [family, tally] : part.results.by_family)
      results.by_family[family].by_size[0].add(tally.all());
    for (CaseRecord& each : part.cases) {
      if (each.finding >= 0) each.finding = static_cast<int64_t>(part.places.at(each.finding));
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
