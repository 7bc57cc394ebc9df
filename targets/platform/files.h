#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace opdiff {

using Path = std::filesystem::path;

// Protobuf's limit. Larger tensors come as external data.
constexpr uintmax_t kMaxFileBytes = (uintmax_t{1} << 31) - 1;

// Errors name the file and the system's reason.
uintmax_t size_of_file(const Path& path);
std::string read_file(const Path& path);
std::string read_file_part(const Path& path, uintmax_t offset, uintmax_t length);
// Makes the folders above it. A failed write leaves an earlier file whole. A link stays a link, and
// its file is written.
void write_file(const Path& path, std::string_view bytes);

// Makes other processes wait while one reads, changes and writes back the files of a folder.
class FolderLock {
 public:
  FolderLock(const Path& folder, bool is_exclusive);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace opdiff
