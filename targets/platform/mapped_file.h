#pragma once

#include "targets/platform/files.h"

namespace opdiff {

// A file's bytes, without the time and memory that a copy of them takes. A file that cannot be
// mapped is read, with the limit and the errors of read_file.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const {
    return mapping_ ? std::string_view(static_cast<const char*>(mapping_), size_) : copy_;
  }

 private:
  size_t size_;
  void* mapping_ = nullptr;
  std::string copy_;
};

}  // namespace opdiff
