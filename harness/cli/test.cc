#include <charconv>

#include "fuzz/generate/generate.h"
#include "harness/cli/campaign_cases.h"
#include "harness/cli/judging.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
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

uint64_t parse_seed(std::string_view text) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  OPDIFF_REQUIRE(error == std::errc() && end == text.end(),
                 "--seed must be a whole number from 0 to 2^64 - 1, but is '{}'", text);
  return seed;
}

Strings parse_families(const Strings& ops) {
  Strings families;
  for (const std::string& op : ops) {
    const std::string name = lower_case(trimmed(op));
    const std::string family = name == "upsample" ? "resize" : name;
    OPDIFF_REQUIRE(contains(kFamilies, family), "--op takes {}, but got '{}'",
                   join(kFamilies, ", "), op);
    if (!contains(families, family)) families.push_back(family);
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

int test_command(const TestOptions& options) {
  RunReport run{"test", options.folder};
  const uint64_t seed = parse_seed(options.seed);
  const Shard shard = within("--shard", [&] { return parse_shard(options.shard); });
  const Strings families = parse_families(options.ops);
  run.seed = seed;
  run.shard = options.shard;
  run.families = families;
  run.shard_number = shard.number;
  run.shard_count = shard.count;
  run.types = options.types;

  const std::vector<ElementType> types = parse_types(options.types);
  Plan plan;
  if (options.cases) {
    OPDIFF_REQUIRE(*options.cases > 0, "--cases must be at least 1, but is {}", *options.cases);
    plan.cases =
        *options.cases / shard.count + (*options.cases % shard.count >= shard.number ? 1 : 0);
  }
  if (options.time || !options.cases)
    plan.time = within("--time", [&] { return parse_duration(options.time.value_or("30s")); });
  const Planner planner = [&](const TargetName& target) {
    const auto numbered = campaign_cases(target, seed, families,
                                         {target.format(), types, profile_named(options.profile)});
    plan.case_numbered = [=](int64_t i) {
      return Trial::of(numbered(i * shard.count + shard.number - 1));
    };
    plan.is_slow = target.backend->is_slow;
    return plan;
  };
  using enum Outcome;
  return judge_targets(options, planner, run, {kMismatch, kImprecise, kCrash, kTimeout});
}

}  // namespace opdiff
