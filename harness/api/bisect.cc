#include "harness/api/bisect.h"

#include "harness/api/release_judge.h"
#include "reference_ops/core/text.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/setup/environment.h"
#include "targets/setup/releases.h"

namespace opdiff::api {
namespace {

std::string at_release(std::string target, const std::string& version) {
  return target.insert(std::min(target.find(':'), target.size()), "@" + version);
}

std::optional<Metric> metric_of(const BisectOptions& options) {
  for (const Metric metric : kMetrics) {
    if (name_of(metric) == options.metric) return metric;
  }
  OPDIFF_REQUIRE(options.metric.empty(), "--metric must be one of {}, but is '{}'",
                 join(kMetricNames, ", "), options.metric);
  return std::nullopt;
}

TargetName target_with_releases(const BisectOptions& options) {
  const std::string& text = options.targets.at(0);
  OPDIFF_REQUIRE(without_version(text) == text,
                 "-t takes the target without a version here; --good and --bad give the versions");
  TargetName target = TargetName::parse(text);
  OPDIFF_REQUIRE(!target.backend->package.empty() && !target.options.contains("python") &&
                     !target.options.contains("program"),
                 "opdiff does not install {} with pip, so it cannot try its releases", text);
  return target;
}

// A failed install or start ends with the line that says why.
ReleaseVerdict skipped_for(const std::string& outcome, const Error& error) {
  if (interrupted()) throw Interrupted{};
  return {ReleaseVerdict::State::kSkipped, outcome,
          trimmed(split(trimmed(error.what()), '\n').back())};
}

ReleaseVerdict try_release(ReleaseJudge& judge, const std::string& release) {
  try {
    prepare_python(TargetName::parse(release));
  } catch (const Error& error) {
    return skipped_for("not_installed", error);
  }
  try {
    return judge.judge(release);
  } catch (const Error& error) {
    return skipped_for("error", error);
  }
}

void require_ends(const std::array<ReleaseVerdict, 2>& ends, const Strings& releases) {
  using enum ReleaseVerdict::State;
  const auto& [good, bad] = ends;
  OPDIFF_REQUIRE(
      bad.state == kBad, "the case does not fail on --bad {} ({}){}", releases.back(), bad.text(),
      good.state == kBad ? ", but does on --good. Swap the two: --good may be the newer release"
                         : "");
  OPDIFF_REQUIRE(good.state != kBad, "--good {} has the fault too ({})", releases.front(),
                 good.text());
  OPDIFF_REQUIRE(good.state == kGood,
                 "--good {} cannot show whether it has the fault ({}); try another release",
                 releases.front(), good.text());
}

}  // namespace

Bisection bisect(const BisectOptions& options, const Callbacks& callbacks) {
  const TargetName target = target_with_releases(options);
  const std::optional<Metric> metric = metric_of(options);
  const std::unique_ptr<ReleaseJudge> judge =
      metric ? make_slowdown_judge(options, *metric) : make_fault_judge(options);
  callbacks.on_start();
  const ReleaseRow row = releases_from_to(target, options.good, options.bad);
  const Strings& releases = row.versions;
  OPDIFF_REQUIRE(releases.size() > 1, "--good and --bad are the same release, {}", releases[0]);
  Bisection bisection{target.text, options.test_case, releases, row.runs_backwards, metric};
  const auto release = [&](size_t place) { return at_release(target.text, releases[place]); };

  notify("pip lists {} releases from {} to {}. Trying those two first.", releases.size(),
         releases.front(), releases.back());
  const std::array<ReleaseVerdict, 2> ends =
      judge->judge_ends(release(0), release(releases.size() - 1));
  require_ends(ends, releases);
  bisection.verdicts.resize(releases.size());
  bisection.verdicts.front() = ends[0];
  bisection.verdicts.back() = ends[1];
  bisection.range = search_releases(bisection.verdicts, [&](size_t place) {
    notify("Trying {}", releases[place]);
    return try_release(*judge, release(place));
  });
  judge->finish(bisection, release(bisection.range.last_good), release(bisection.range.first_bad));
  return bisection;
}

}  // namespace opdiff::api
