#include "harness/report/matrix/sources.h"

#include "harness/report/check/check_results.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/notes.h"
#include "targets/setup/target_name.h"

namespace opdiff {
namespace {

// A campaign writes results.json last, as a summary of its store. But `run`, `golden verify` and a
// campaign that found the store locked write only results.json, beside any earlier store.
bool summarises(const Path& summary, const Path& store_file) {
  const Json run = Json::parse(read_file(summary), nullptr, false);
  if (!run.is_object()) return true;  // the store has all that a damaged summary had
  if (run.value("command", "") != "test") return false;
  if (std::filesystem::last_write_time(summary) < std::filesystem::last_write_time(store_file))
    return true;
  const ResultStore store(store_file);
  Strings targets;
  for (const Json& target : run.value("targets", Json::array()))
    targets.push_back(target.value("target", "") + " " + target.value("backend_version", ""));
  const Json settings = store.settings();
  return settings.is_object() && settings.at("targets") == Json(targets) &&
         settings.at("seed") == run.value("seed", Json()) &&
         settings.at("shard") == run.value("shard", Json());
}

void find_results(const Path& folder, std::set<Path>& files, std::set<Path>& of_check) {
  const Path summary = folder / "results.json";
  bool needs_summary = std::filesystem::exists(summary);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (entry.is_directory() && !entry.is_symlink() && name != "findings")
      find_results(entry, files, of_check);
    if (name == kCheckResultsName) of_check.insert(std::filesystem::canonical(entry));
    // An empty store comes from a run that was killed as it began.
    if (!name.starts_with("results") || !name.ends_with(".db") || entry.file_size() == 0) continue;
    files.insert(std::filesystem::canonical(entry));
    needs_summary = needs_summary && !summarises(summary, entry);
  }
  if (needs_summary) files.insert(std::filesystem::canonical(summary));
}

// "mode=cubic|linear"
void add_passed(const std::string& family, const std::string& text, Coverage& coverage) {
  const size_t equals = text.find('=');
  for (const std::string& value :
       equals == std::string::npos ? Strings{""} : split(text.substr(equals + 1), '|'))
    coverage.passed.insert({family, text.substr(0, equals), value});
}

Json card_beside(Json card, const Path& results) {
  const Path folder =
      results.parent_path() / "findings" / Path(card.at("path").get<std::string>()).filename();
  if (std::filesystem::exists(folder / "finding.json")) {
    const Json stored = Json::parse(read_file(folder / "finding.json"));
    for (const char* key : {"values", "picture"}) card[key] = stored.value(key, Json());
  }
  if (std::filesystem::exists(folder / "report.md"))
    card["bug_report"] = read_file(folder / "report.md");
  card.emplace("id", folder.filename().string());
  if (card.contains("triggers")) return card;
  const std::string line = card.at("case");
  card["triggers"] = Json::array();
  if (line.find('=') != std::string::npos && line.find('/') == std::string::npos)
    card["triggers"].push_back({{"case", line}, {"text", card.at("cause")}});
  return card;
}

StoredTarget target_in(const Json& target, const Json& run, const Path& path) {
  const std::string text = target.at("target");
  StoredTarget stored{{{"target", text},
                       {"name", without_version(text)},
                       {"backend_version", target.at("backend_version")},
                       {"basis", target.value("basis", "measured")},
                       {"format", target.value("format", "")},
                       {"finished", !run.value("interrupted", false)},
                       {"settings",
                        {{"generator", run.value("generator", kGeneratorOfUnmarkedResults)},
                         {"seed", run.value("seed", Json())},
                         {"shard", run.value("shard", "1/1")}}}},
                      {},
                      {}};
  Results& results = stored.results;
  results.elapsed = Seconds(target.at("seconds").get<double>());
  for (const auto& op : target.at("ops").items()) {
    for (const auto& count : op.value().at("counts").items())
      results.by_family[op.key()].by_size[0][outcome_named(count.key())] = count.value();
    const Json features = op.value().value("features", Json::object());
    for (const char* verdict : {"right", "accepted"}) {
      for (const Json& passed : features.value(verdict, Json::array()))
        add_passed(op.key(), passed, results.coverage);
    }
  }
  // Each given case that worked is its own example.
  for (const Json& verdict : run.value("results", Json::array())) {
    const std::string line = verdict.at("case");
    const bool has_worked =
        is_one_of(verdict.at("outcome").get<std::string>(), {"pass", "accepted"});
    if (verdict.at("target") == text && has_worked && verdict.value("is_line", false))
      results.coverage.examples.emplace(Feature{"", line}, line);
  }
  for (const Json& finding : run.at("findings")) {
    if (finding.at("target") == text) stored.cards.push_back(card_beside(finding, path));
  }
  return stored;
}

}  // namespace

std::set<Path> result_files(const Strings& sources) {
  std::set<Path> files;
  std::set<Path> of_check;
  for (const std::string& source : sources) {
    // A shard that never started has no folder. It is named among the missing ones.
    if (!std::filesystem::exists(source)) {
      OPDIFF_REQUIRE(sources.size() > 1, "there is no {}", source);
      notify("Note: there is no {}", source);
    } else if (std::filesystem::is_directory(source)) {
      find_results(source, files, of_check);
    } else {
      files.insert(std::filesystem::canonical(source));
    }
  }
  OPDIFF_REQUIRE(!files.empty(),
                 "there is no results.db or results.json in {}; `opdiff test -o` writes them",
                 join(sources, ", "));
  return files;
}

std::set<Path> check_result_files(const Strings& sources) {
  std::set<Path> others;
  std::set<Path> of_check;
  bool is_named = false;
  for (const std::string& source : sources) {
    if (std::filesystem::is_directory(source)) {
      find_results(source, others, of_check);
    } else if (std::filesystem::exists(source)) {
      const bool is_of_check = holds_check_results(source);
      (is_of_check ? of_check : others).insert(std::filesystem::canonical(source));
      is_named = is_named || is_of_check;
    }
  }
  if (of_check.empty()) return {};
  if (others.empty()) {
    for (const std::string& source : sources)
      OPDIFF_REQUIRE(std::filesystem::exists(source), "there is no {}", source);
    return of_check;
  }
  OPDIFF_REQUIRE(!is_named, "the results of `check` need a report of their own, without {}",
                 others.begin()->string());
  notify("Note: the results of `check` are left out. For their page, name the file: {}",
         of_check.begin()->string());
  return {};
}

std::vector<StoredTarget> read_results_json(const Path& path) {
  const Json run = Json::parse(read_file(path));
  OPDIFF_REQUIRE(run.is_object() && run.value("format", "") == "opdiff-results",
                 "it does not hold opdiff's results");
  OPDIFF_REQUIRE(run.at("version") == 1, "it is of version {}, and this opdiff reads version 1",
                 run.at("version").dump());
  std::vector<StoredTarget> targets;
  for (const Json& target : run.at("targets")) targets.push_back(target_in(target, run, path));
  return targets;
}

}  // namespace opdiff
