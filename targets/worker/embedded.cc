#include "targets/worker/embedded.h"

namespace opdiff {

const std::map<std::string_view, std::string_view>& embedded_files() {
  static const std::map<std::string_view, std::string_view> files{
#include <worker_files.inc>
  };
  return files;
}

}  // namespace opdiff
