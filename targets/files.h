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
// Makes the folders above it. A failed write leaves an earlier file whole.
void write_file(const Path& path, std::string_view bytes);

}  // namespace opdiff
