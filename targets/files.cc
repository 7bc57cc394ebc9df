#include "targets/files.h"

#include <cerrno>
#include <fstream>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

std::string system_reason() { return std::generic_category().message(errno); }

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
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path(), error);
  OPDIFF_REQUIRE(!error, "cannot write {}: {}", path.string(), error.message());
  const Path draft = path.string() + ".part";
  std::ofstream file(draft, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  OPDIFF_REQUIRE(file, "cannot write {}: {}", path.string(), system_reason());
  std::filesystem::rename(draft, path, error);
  OPDIFF_REQUIRE(!error, "cannot write {}: {}", path.string(), error.message());
}

}  // namespace opdiff
