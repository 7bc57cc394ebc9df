#include "targets/formats/npz.h"

#include <minizip/unzip.h>

#include <memory>

#include "reference_ops/core/error.h"

namespace opdiff {

std::vector<std::pair<std::string, std::string>> read_npz(const Path& path) {
  size_of_file(path);  // fails with the system's reason
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
  OPDIFF_REQUIRE(archive, "{} is not a .npz file", path.string());
  const auto require_whole = [&](bool is_whole) {
    OPDIFF_REQUIRE(is_whole, "{} is cut short or damaged", path.string());
  };
  std::vector<std::pair<std::string, std::string>> arrays;
  uintmax_t total = 0;
  for (int status = unzGoToFirstFile(archive.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(archive.get())) {
    unz_file_info64 entry{};
    std::string name(UINT16_MAX, '\0');
    require_whole(status == UNZ_OK &&
                  unzGetCurrentFileInfo64(archive.get(), &entry, name.data(), name.size(), nullptr,
                                          0, nullptr, 0) == UNZ_OK);
    name.resize(entry.size_filename);
    if (!name.ends_with(".npy")) continue;
    OPDIFF_REQUIRE(entry.uncompressed_size <= kMaxFileBytes - total,
                   "the arrays in {} are past the limit of {} bytes", path.string(), kMaxFileBytes);
    total += entry.uncompressed_size;
    std::string bytes(entry.uncompressed_size, '\0');
    require_whole(unzOpenCurrentFile(archive.get()) == UNZ_OK &&
                  unzReadCurrentFile(archive.get(), bytes.data(), bytes.size()) ==
                      std::ssize(bytes) &&
                  unzCloseCurrentFile(archive.get()) == UNZ_OK);
    arrays.emplace_back(name.substr(0, name.rfind('.')), std::move(bytes));
  }
  return arrays;
}

}  // namespace opdiff
