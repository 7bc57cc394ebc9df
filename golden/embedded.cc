#include "golden/embedded.h"

#include <map>

namespace opdiff {

std::string_view golden_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "golden_files.inc"
  };
  return files.at(name);
}

}  // namespace opdiff
