#include "targets/platform/folders.h"

#include <fcntl.h>
#include <sys/file.h>

#include <map>
#include <mutex>

#include "reference_ops/core/error.h"

namespace opdiff {

TemporaryFolder::TemporaryFolder()
    : path_((std::filesystem::temp_directory_path() / "opdiff.XXXXXX").string()) {
  OPDIFF_REQUIRE(mkdtemp(path_.data()), "cannot make {}: {}", path_,
                 std::generic_category().message(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

uintmax_t size_of_folder(const Path& folder) {
  uintmax_t bytes = 0;
  // Another process may be installing or removing files, so an error only ends the count.
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code not_a_file;
    const uintmax_t size = entry->is_symlink(not_a_file) ? 0 : entry->file_size(not_a_file);
    if (!not_a_file) bytes += size;
  }
  return bytes;
}

void keep_in_use(const Path& folder) {
  static std::mutex guard;
  static std::map<Path, FolderLock> locks;
  const std::scoped_lock lock(guard);
  locks.try_emplace(folder, folder, false);
}

bool run_unless_in_use(const Path& folder, const std::function<void()>& action) {
  const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  action();
  return true;
}

}  // namespace opdiff
