#include "targets/setup/environment_cache.h"

#include "targets/platform/folders.h"
#include "targets/platform/system.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

// An install creates this file first, so even an interrupted one has it.
Path install_lock_of(const Path& folder) { return folder.string() + ".lock"; }

bool is_pinned_environment(const Path& folder) {
  return std::ranges::any_of(all_backends(), [&](const Backend& backend) {
    return !backend.package.empty() && environment_of({backend.name, &backend}) == folder;
  });
}

}  // namespace

std::vector<CachedEnvironment> cached_environments() {
  std::vector<CachedEnvironment> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(cache_folder(), absent)) {
    const Path& folder = entry.path();
    const bool is_ours = std::filesystem::exists(folder / kReceiptName, absent) ||
                         (std::filesystem::exists(install_lock_of(folder), absent) &&
                          std::filesystem::exists(folder / "pyvenv.cfg", absent));
    if (is_ours && !entry.is_symlink())
      found.push_back({folder, size_of_folder(folder), is_pinned_environment(folder)});
  }
  std::ranges::sort(found, is_older_version, &CachedEnvironment::name);
  return found;
}

bool remove_environment(const CachedEnvironment& environment, bool is_dry_run) {
  // The lock's file stays, since another process may be waiting on it.
  const FileLock install_lock(install_lock_of(environment.folder));
  return install_lock.try_lock() && run_unless_in_use(environment.folder, [&] {
           if (is_dry_run) return;
           // Without its receipt, a partly removed environment is not taken for a whole one.
           std::filesystem::remove(environment.folder / kReceiptName);
           std::filesystem::remove_all(environment.folder);
         });
}

}  // namespace opdiff
