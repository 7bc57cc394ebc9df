#pragma once

#include "harness/api/options.h"
#include "harness/report/environment_views.h"

namespace opdiff::api {

EnvironmentList list_environments();

struct PruneOptions {
  Strings names;  // shell patterns; empty: every environment that is not pinned
  bool all = false;
  bool dry_run = false;
};
// Removes environments, except those that a running opdiff uses.
Pruning prune_environments(const PruneOptions& options);

}  // namespace opdiff::api
