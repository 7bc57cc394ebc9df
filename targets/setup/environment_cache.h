#pragma once

#include <vector>

#include "targets/platform/files.h"

// The virtual environments that opdiff has made.
namespace opdiff {

struct CachedEnvironment {
  Path folder;
  uintmax_t bytes;
  bool is_pinned;  // a built-in target uses it if no version is given

  [[nodiscard]] std::string name() const { return folder.filename().string(); }
};

// In the order of their packages and versions. Nothing else in the cache is listed.
std::vector<CachedEnvironment> cached_environments();

// False if a running opdiff uses or installs it. It is then left alone, and so it is in a dry run.
bool remove_environment(const CachedEnvironment& environment, bool is_dry_run);

}  // namespace opdiff
