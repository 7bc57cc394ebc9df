#pragma once

#include "harness/report/text.h"
#include "targets/setup/environment_cache.h"

namespace opdiff {

struct EnvironmentList {
  Path cache;
  std::vector<CachedEnvironment> environments;
};
View view_of(const EnvironmentList& list);

struct Pruning {
  bool is_dry_run;
  std::vector<CachedEnvironment> removed{};
  std::vector<CachedEnvironment> in_use{};
};
View view_of(const Pruning& pruning);

}  // namespace opdiff
