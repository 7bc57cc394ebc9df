#include "harness/api/environments.h"

#include "targets/platform/system.h"
#include "targets/setup/environment.h"

namespace opdiff::api {

EnvironmentList list_environments() { return {cache_folder(), cached_environments()}; }

Pruning prune_environments(const PruneOptions& options) {
  const std::vector<CachedEnvironment> all = cached_environments();
  std::set<Path> named;
  for (const std::string& pattern : options.names) {
    bool matches = false;
    for (const CachedEnvironment& each : all) {
      if (!matches_pattern(each.name(), pattern)) continue;
      matches = true;
      named.insert(each.folder);
    }
    OPDIFF_REQUIRE(
        matches, "there is no environment '{}'; `opdiff targets environments` lists them", pattern);
  }
  Pruning pruning{options.dry_run};
  for (const CachedEnvironment& each : all) {
    if (named.empty() ? each.is_pinned && !options.all : !named.contains(each.folder)) continue;
    (remove_environment(each, options.dry_run) ? pruning.removed : pruning.in_use).push_back(each);
  }
  return pruning;
}

}  // namespace opdiff::api
