#include "harness/api/campaign.h"

#include "fuzz/generate/op_words.h"
#include "harness/api/generated_cases.h"
#include "harness/api/given_cases.h"
#include "harness/api/judge_targets.h"
#include "harness/report/recorder.h"
#include "reference_ops/core/collections.h"

namespace opdiff::api {
namespace {

constexpr int64_t kMostShards = 1'000'000;

struct Shard {
  int64_t number;  // from 1
  int64_t count;
};

Shard parse_shard(const std::string& text) {
  const Strings parts = split(text, '/');
  OPDIFF_REQUIRE(parts.size() == 2, "it must be I/N, but is '{}'", text);
  const Shard shard{parse_int(parts[0]), parse_int(parts[1])};
  OPDIFF_REQUIRE(shard.number >= 1 && shard.number <= shard.count && shard.count <= kMostShards,
                 "I/N needs 1 <= I <= N <= {}, but is {}", kMostShards, text);
  return shard;
}

Strings parse_families(const Strings& ops) {
  Strings families;
  for (const std::string& op : ops) {
    std::string word = parse_op_word(op);
    if (!contains(families, word)) families.push_back(std::move(word));
  }
  return families;
}

std::vector<ElementType> parse_types(const Strings& names) {
  std::vector<ElementType> types;
  for (const std::string& name : names) {
    const std::optional<ElementType> type = type_named(lower_case(trimmed(name)));
    if (!type) fail("--type takes names such as float32 and int8, but got '{}'", name);
    types.push_back(*type);
  }
  return types;
}

}  // namespace

RunReport test(const TestOptions& options, const Callbacks& callbacks) {
  const Shard shard = within("--shard", [&] { return parse_shard(options.shard); });
  const Strings families = parse_families(options.ops);
  const std::vector<ElementType> types = parse_types(options.types);
  Plan plan;
  if (options.cases) {
    OPDIFF_REQUIRE(*options.cases > 0, "--cases must be at least 1, but is {}", *options.cases);
    plan.cases =
        *options.cases / shard.count + (*options.cases % shard.count >= shard.number ? 1 : 0);
  }
  if (options.time || !options.cases)
    plan.time = within("--time", [&] { return parse_duration(options.time.value_or("30s")); });
  RunReport report = report_for(Command::kTest, options);
  report.seed = options.seed;
  report.shard = options.shard;
  report.shard_number = shard.number;
  report.shard_count = shard.count;
  report.families = families;
  report.types = options.types;
  report.is_realistic = options.realistic;
  const int version = options.resume ? generator_to_resume(report) : kGeneratorVersion;
  report.generator_version = version;
  const Planner planner = [&](const TargetName& target) {
    const auto numbered = campaign_cases(
        target, options.seed, families,
        {target.format(), types, profile_named(options.profile), {}, options.realistic, version});
    plan.case_numbered = [=](int64_t i) {
      return Trial::of(numbered(i * shard.count + shard.number - 1));
    };
    plan.is_slow = target.backend->is_slow;
    return plan;
  };
  return judge_targets(options, planner, std::move(report), callbacks);
}

RunReport run(const RunOptions& options, const Callbacks& callbacks) {
  std::vector<Trial> trials;
  for (const std::string& text : options.cases) trials.push_back(trial_for(text, options));
  const Planner planner = [&](const TargetName& target) {
    std::vector<Trial> translated;
    for (const Trial& trial : trials) translated.push_back(trial_on(target, trial));
    return plan_of(std::move(translated));
  };
  return judge_targets(options, planner, report_for(Command::kRun, options), callbacks);
}

}  // namespace opdiff::api
