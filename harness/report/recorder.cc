#include "harness/report/recorder.h"

#include "fuzz/generate/generate.h"
#include "harness/findings/grouping.h"
#include "harness/findings/store/store.h"
#include "harness/report/json.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"

namespace opdiff {
namespace {

// The settings that choose and judge the cases, which a resumed campaign must repeat. The number of
// cases and the time are not among them, so those may grow.
Json settings_of(const RunReport& run) {
  const AccuracyPolicy& policy = run.policy;
  Json json{
      {"opdiff", OPDIFF_VERSION},
      {"generator", run.generator_version},
      {"seed", run.seed.value_or(0)},
      {"shard", fmt::format("{}/{}", run.shard_number, run.shard_count)},
      {"op", run.families},
      {"type", run.types},
      {"profile", policy.precision.profile ? name_of(*policy.precision.profile) : ""},
      {"tolerance",
       policy.tolerance ? Json{policy.tolerance->relative, policy.tolerance->absolute} : Json()},
      {"targets", Json::array()}};
  for (const TargetReport& target : run.targets)
    json["targets"].push_back(target.target.text + " " + target.version);
  if (run.is_realistic) json["realistic"] = true;
  return Json::parse(json_text(json));
}

// Release 0.1 stored no version for a module without __version__, so that matches any version.
bool are_same_targets(const Json& stored, const Json& now) {
  return std::ranges::equal(stored, now, [](const Json& a, const Json& b) {
    constexpr std::string_view kNone = "(no version)";
    const auto before = a.get<std::string>();
    return a == b || (before.ends_with(kNone) &&
                      b.get<std::string>().starts_with(before.substr(0, before.rfind(kNone))));
  });
}

// A forgotten --resume must not cost the campaign, so an earlier store is renamed and never
// replaced.
void set_aside(const Path& path) {
  if (!std::filesystem::exists(path)) return;
  const auto has_results = [&] {
    try {
      return ResultStore(path).targets() >
             0;  // opening it also rolls back an unfinished transaction
    } catch (const Error&) {
      return true;
    }
  };
  if (has_results()) {
    Path copy = path.string() + ".old";
    for (int number = 2; std::filesystem::exists(copy); ++number)
      copy = fmt::format("{}.old{}", path.string(), number);
    std::filesystem::rename(path, copy);
    notify(
        "Note: the earlier campaign is now in {}. To go on with it, rename it back and "
        "give --resume.",
        copy.string());
  }
  std::filesystem::remove(path);
}

Path store_of(const RunReport& run) {
  return run.folder / (run.shard_count == 1
                           ? "results.db"
                           : fmt::format("results-{}-of-{}.db", run.shard_number, run.shard_count));
}

}  // namespace

int generator_to_resume(const RunReport& run) {
  if (!std::filesystem::exists(store_of(run))) return kGeneratorVersion;
  try {
    const Json settings = ResultStore(store_of(run)).settings();
    for (int version = 1; settings.is_object() && version < kGeneratorVersion; ++version) {
      if (settings.at("generator") == version) return version;
    }
    return kGeneratorVersion;
  } catch (const Error&) {
    return kGeneratorVersion;  // the Recorder says what is wrong with the store
  }
}

Recorder::Recorder(const RunReport& run, bool resumes) : run_(run) {
  const Path path = store_of(run);
  const Path lock = path.parent_path() / ("." + path.filename().string() + ".lock");
  if (!lock_.emplace(lock).try_lock()) {
    OPDIFF_REQUIRE(!resumes, "--resume: another run is writing to {}", path.string());
    notify("Note: another run is writing to {}, so this one is not stored there.", path.string());
    return;
  }
  if (!resumes) set_aside(path);
  const Json settings = settings_of(run);
  store_ = std::make_unique<ResultStore>(path, settings);
  const Json stored = store_->settings();
  OPDIFF_REQUIRE(stored.at("generator") == run.generator_version,
                 "--resume: {} has the cases of generator version {}, but this opdiff has version "
                 "{}, which draws others. Finish it with opdiff {}, or start a new campaign",
                 path.string(), stored.at("generator").dump(), kGeneratorVersion,
                 stored.value("opdiff", ""));
  OPDIFF_REQUIRE(run.is_realistic || !stored.contains("realistic"),
                 "--resume: {} is of a campaign with --realistic", path.string());
  for (const auto& entry : settings.items()) {
    const Json before = stored.value(entry.key(), Json());
    OPDIFF_REQUIRE(entry.key() == "opdiff" || before == entry.value() ||
                       (entry.key() == "targets" && are_same_targets(before, entry.value())),
                   "--resume: {} is of a campaign with {} {}, but this one has {}", path.string(),
                   entry.key(), before.dump(), entry.value().dump());
  }
}

Recorder::~Recorder() = default;

std::optional<Results> Recorder::earlier(size_t target) const {
  const auto place = static_cast<int64_t>(target);
  if (!store_ || place >= store_->targets()) return std::nullopt;
  return store_->load(place, run_.policy_for(run_.targets[target].target)).results;
}

void Recorder::update(size_t target, Results& results) {
  if (Clock::now() > next_save_ || results.findings.size() > findings_saved_)
    save(target, results, false);
}

void Recorder::finish(size_t target, Results& results) {
  save(target, results, !interrupted());
  entries_saved_ = findings_saved_ = 0;
  next_save_ = {};
}

void Recorder::save(size_t target, Results& results, bool is_finished) {
  const Clock::time_point start = Clock::now();
  const TargetReport& report = run_.targets[target];
  Json about = about_json(report);
  about["finished"] = is_finished;
  if (store_) {
    store_->save(static_cast<int64_t>(target), about, results, run_.policy_for(report.target),
                 entries_saved_, [&](size_t place) {
                   Finding finding = finding_of(results.log, place);
                   finding.is_generated = true;
                   return card_json(finding, report, run_);
                 });
  }
  results.unsaved.clear();
  for (; entries_saved_ < results.log.size(); ++entries_saved_)
    results.log[entries_saved_].origin.reset();
  findings_saved_ = results.findings.size();
  // The workers wait for a save, so saves get only a small share of the time.
  next_save_ = after(std::clamp(Seconds(Clock::now() - start) * 100, Seconds(1), Seconds(5)));
}

std::string campaign_of(Json stored_settings) {
  for (const char* key : {"opdiff", "shard", "targets"}) stored_settings.erase(key);
  Strings parts;
  for (const auto& entry : stored_settings.items()) {
    const Json& value = entry.value();
    if (!value.empty() && value.dump() != R"("")")
      parts.push_back(entry.key() + "=" + value.dump());
  }
  std::ranges::sort(parts);
  std::string text = join(parts, " ");
  std::erase(text, '"');
  return text;
}

std::string campaign_of(const RunReport& run) {
  return run.seed ? campaign_of(settings_of(run)) : "";
}

}  // namespace opdiff
