#include "targets/platform/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>

namespace opdiff {

MappedFile::MappedFile(const Path& path) : size_(size_of_file(path)) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* start = size_ <= kMaxFileBytes
                    ? mmap(nullptr, size_, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) {
    copy_ = read_file(path);
  } else {
    mapping_ = start;
  }
}

MappedFile::~MappedFile() {
  if (mapping_) munmap(mapping_, size_);
}

}  // namespace opdiff
