#include "harness/report/embedded.h"
#include "harness/report/matrix/matrix.h"

namespace opdiff {

std::string matrix_html(const Json& matrix) {
  // Escaping every < keeps the data from ending its script element. The page only inserts it as
  // text.
  std::string data;
  for (const char c : json_text(matrix, -1)) data += c == '<' ? "\\u003c" : std::string(1, c);
  std::string page(report_file("report/matrix/page.html"));
  const auto fill = [&](std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
  };
  fill("/* page.css */", report_file("report/matrix/page.css"));
  fill("/* plots.js */", report_file("report/matrix/plots.js"));
  fill("/* page.js */", report_file("report/matrix/page.js"));
  fill("/* data */", data);
  return page;
}

}  // namespace opdiff
