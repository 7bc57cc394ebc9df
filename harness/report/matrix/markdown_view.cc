#include "harness/report/markdown.h"
#include "harness/report/matrix/matrix.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

std::string plain(const Json& text) { return markdown_text(text.get<std::string>()); }

std::string cell_text(const Json& cell) {
  if (cell.is_null()) return "";
  const std::string state = cell.at("state");
  const int64_t count = cell.at("count");
  return fmt::format("{0}{1}{0}{2}{3}", state == "silently wrong" ? "**" : "", state,
                     cell.value("passes", 0) > 0 ? " in part" : "",
                     count > 0 ? fmt::format(" {}", count) : "");
}

std::string table_row(const Strings& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string targets_table(const Json& matrix) {
  std::string text = "| Target | Cases | Seconds | Outcomes | Notes |\n|---|--:|--:|---|---|\n";
  for (const Json& target : matrix.at("targets")) {
    Strings counts;
    for (const auto& count : target.at("counts").items())
      counts.push_back(fmt::format("{} {}", count.value().dump(), count.key()));
    Strings notes;
    for (const std::string kind : {"missing", "unfinished"}) {
      const Strings shards = target.at(kind + "_shards");
      if (!shards.empty()) notes.push_back(markdown_text(kind + " shards: " + join(shards, ", ")));
    }
    for (const Json& gone : target.at("gone")) notes.push_back("gone: " + plain(gone));
    text += table_row({markdown_text(title_of_column(target)), target.at("cases").dump(),
                       fmt::format("{:.0f}", target.at("seconds").get<double>()),
                       join(counts, ", "), join(notes, "; ")});
  }
  return text;
}

std::string feature_tables(const Json& matrix) {
  Strings head{"Feature"};
  for (const Json& target : matrix.at("targets"))
    head.push_back(markdown_text(title_of_column(target)));
  std::string text;
  Json op;
  for (const Json& row : matrix.at("rows")) {
    if (std::exchange(op, row.at("op")) != op)
      text +=
          "\n## " + plain(op) + "\n\n" + table_row(head) + table_row(Strings(head.size(), "---"));
    Strings cells{plain(row.at("feature"))};
    for (const Json& cell : row.at("cells")) cells.push_back(cell_text(cell));
    text += table_row(cells);
  }
  return text;
}

std::string findings_tables(const Json& matrix) {
  std::string text;
  Json column;
  for (const Json& finding : matrix.at("findings")) {
    if (std::exchange(column, finding.at("column")) != column)
      text += fmt::format(
          "\n## Findings on {}\n\n| Outcome | Cause | Case |\n|---|---|---|\n",
          markdown_text(title_of_column(matrix.at("targets").at(column.get<size_t>()))));
    text +=
        table_row({plain(finding.at("outcome")) + (finding.value("known", false) ? ", known" : ""),
                   markdown_text(join(finding.value("ops", Strings{finding.at("op")}), ", ")) +
                       ": " + plain(finding.at("cause")),
                   plain(finding.at("case"))});
  }
  return text;
}

}  // namespace

std::string matrix_markdown(const Json& matrix) {
  return "# Support matrix\n\n" + targets_table(matrix) + feature_tables(matrix) +
         findings_tables(matrix);
}

}  // namespace opdiff
