#include "targets/platform/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

std::string system_reason() { return std::generic_category().message(errno); }

std::error_code write_in_place(const Path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  return {file ? 0 : errno, std::generic_category()};
}

}  // namespace

uintmax_t size_of_file(const Path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  OPDIFF_REQUIRE(!error, "cannot read {}: {}", path.string(), error.message());
  return size;
}

std::string read_file(const Path& path) {
  const uintmax_t size = size_of_file(path);
  OPDIFF_REQUIRE(size <= kMaxFileBytes, "{} has {} bytes, past the limit of {}", path.string(),
                 size, kMaxFileBytes);
  return read_file_part(path, 0, size);
}

std::string read_file_part(const Path& path, uintmax_t offset, uintmax_t length) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(length, '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  OPDIFF_REQUIRE(file, "cannot read {}: {}", path.string(), system_reason());
  return bytes;
}

void write_file(const Path& path, std::string_view bytes) {
  std::error_code error;
  const auto require_no_error = [&] {
    OPDIFF_REQUIRE(!error, "cannot write {}: {}", path.string(), error.message());
  };
  const std::filesystem::file_status before = std::filesystem::status(path, error);
  if (std::filesystem::is_other(before)) {  // a device or a pipe cannot be replaced
    error = write_in_place(path, bytes);
    return require_no_error();
  }
  // A loop of links has no known status.
  if (!std::filesystem::status_known(before)) require_no_error();
  Path file = std::filesystem::absolute(path);
  while (std::filesystem::is_symlink(file))
    file = file.parent_path() / std::filesystem::read_symlink(file);
  std::filesystem::create_directories(file.parent_path(), error);
  require_no_error();
  const Path draft = fmt::format("{}.{}.part", file.string(), gettid());
  error = write_in_place(draft, bytes);
  if (!error && std::filesystem::exists(before))
    std::filesystem::permissions(draft, before.permissions(), error);
  if (!error) std::filesystem::rename(draft, file, error);
  std::error_code ignored;
  if (error) std::filesystem::remove(draft, ignored);
  require_no_error();
}

void Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

FolderLock::FolderLock(const Path& folder, bool is_exclusive)
    : folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  // A folder that cannot be opened fails at the first read, with a better message.
  flock(folder_.get(), is_exclusive ? LOCK_EX : LOCK_SH);
}

FileLock::FileLock(const Path& path)
    : file_(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0644)) {}

bool FileLock::try_lock() const {
  return flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace opdiff
