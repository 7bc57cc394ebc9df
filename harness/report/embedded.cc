#include "harness/report/embedded.h"

#include <map>

namespace opdiff {

std::string_view report_file(std::string_view path) {
  static const std::map<std::string_view, std::string_view> files{
#include "report_files.inc"
  };
  return files.at(path);
}

std::string filled_page(std::string_view path, std::string_view json) {
  constexpr std::string_view kOpen = "/* ";
  constexpr std::string_view kClose = " */";
  std::string_view rest = report_file(path);
  std::string page;
  for (size_t open = rest.find(kOpen); open != std::string::npos; open = rest.find(kOpen)) {
    const size_t close = rest.find(kClose, open);
    const std::string_view name = rest.substr(open + kOpen.size(), close - open - kOpen.size());
    page += rest.substr(0, open);
    rest.remove_prefix(close + kClose.size());
    if (name != "data") {
      page += report_file(name);
      continue;
    }
    // Escaping every < keeps the data from ending its script element. The page only inserts it as
    // text.
    for (const char& c : json) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  }
  return page.append(rest);
}

}  // namespace opdiff
