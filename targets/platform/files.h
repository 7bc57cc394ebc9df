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
// Creates the parent folders too. If writing fails, an existing file keeps its old contents. If the
// path is a symbolic link, the file that it points to is replaced.
void write_file(const Path& path, std::string_view bytes);

// Owns a file descriptor, and closes it.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  void reset(int number = -1);

 private:
  int number_;
};

// Makes other processes wait while this one reads, changes and writes back the files of a folder.
class FolderLock {
 public:
  FolderLock(const Path& folder, bool is_exclusive);

 private:
  Descriptor folder_;
};

// An exclusive lock on a file, which is created if it is missing. The system releases the lock when
// this object or the process ends.
class FileLock {
 public:
  explicit FileLock(const Path& path);

  // False if another process holds the lock. A file system without locks always gives true.
  [[nodiscard]] bool try_lock() const;

 private:
  Descriptor file_;
};

}  // namespace opdiff
