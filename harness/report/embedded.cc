#include "harness/report/embedded.h"

#include <map>

namespace opdiff {

std::string_view report_file(std::string_view path) {
  static const std::map<std::string_view, std::string_view> files{
#include "report_files.inc"
  };
  return files.at(path);
}

}  // namespace opdiff
