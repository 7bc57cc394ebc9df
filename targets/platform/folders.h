#pragma once

#include <functional>

#include "targets/platform/files.h"

namespace opdiff {

// A new, private folder, which is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] Path path() const { return path_; }

 private:
  std::string path_;
};

// The bytes of all files in and below a folder. Symbolic links are not followed.
uintmax_t size_of_folder(const Path& folder);

// Marks a folder as being in use until this process ends.
void keep_in_use(const Path& folder);
// Runs `action`, unless some process has marked the folder. None can mark it meanwhile.
bool run_unless_in_use(const Path& folder, const std::function<void()>& action);

}  // namespace opdiff
