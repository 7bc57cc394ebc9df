#include "harness/report/matrix/matrix_files.h"

#include "harness/report/baseline_file.h"
#include "harness/report/check/check_results.h"
#include "harness/report/embedded.h"
#include "harness/report/json.h"
#include "harness/report/matrix/matrix.h"
#include "harness/report/matrix/sources.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/notes.h"

namespace opdiff {
namespace {

Strings shard_notes(const Json& matrix) {
  Strings notes;
  for (const Json& target : matrix.at("targets")) {
    for (const std::string kind : {"missing", "unfinished"}) {
      const Strings shards = target.at(kind + "_shards");
      if (!shards.empty())
        notes.push_back(
            fmt::format("{} has {} shards: {}", title_of_column(target), kind, join(shards, ", ")));
    }
  }
  return notes;
}

}  // namespace

MatrixReport write_matrix(const Strings& sources, const std::vector<Series>& history,
                          const Strings& files) {
  if (const std::set<Path> of_check = check_result_files(sources); !of_check.empty())
    return write_check_pages(of_check, files);
  const auto suffix_of = [](const Path& file) { return lower_case(file.extension().string()); };
  Strings suffixes;
  for (const std::string& file : files) {
    suffixes.push_back(suffix_of(file));
    OPDIFF_REQUIRE(
        is_one_of(suffix_of(file), {".html", ".htm", ".md", ".xml", ".json", ".toml"}),
        "-o must end in .html, .md, .xml (JUnit), .json or .toml (a baseline), but is {}", file);
    OPDIFF_REQUIRE(Path(file).filename() != "results.json",
                   "-o must not replace a run's results.json");
  }
  const std::vector<Column> columns = read_columns(sources, contains(suffixes, ".toml"));
  std::set<int64_t> generators;
  std::vector<WorkedCases> worked;
  for (const Column& column : columns) {
    generators.merge(generators_of(column));
    append(worked, column.worked);
  }
  std::erase_if(
      worked, [](const WorkedCases& each) { return each.cases.empty() && each.outcomes.empty(); });
  if (const std::string note = note_on_generators(generators); !note.empty()) send_note(note);
  Json listed = Json::array();
  for (const Series& series : history) listed.push_back(series_json(series));
  // Writing and parsing the JSON replaces invalid UTF-8, so that no format has to.
  const Json matrix = Json::parse(json_text(matrix_json(columns, listed), -1));
  for (const std::string& file : files) {
    const std::string suffix = suffix_of(file);
    if (suffix == ".toml") {
      extend_baseline(file, matrix, worked);
    } else {
      write_file(file, suffix == ".md"    ? matrix_markdown(matrix)
                       : suffix == ".xml" ? matrix_junit(matrix)
                       : suffix == ".json"
                           ? json_text(matrix)
                           : filled_page("report/matrix/page.html", json_text(matrix, -1)));
    }
  }
  return {files, json_text(matrix), std::ssize(matrix.at("targets")),
          std::ssize(matrix.at("findings")), shard_notes(matrix)};
}

View view_of(const MatrixReport& report) {
  std::string conclusion;
  for (const std::string& gap : report.gaps) conclusion += printable_line(gap);
  return {"", report.json,
          conclusion + fmt::format("Wrote {}: {}, {}.", printable(join(report.files, ", ")),
                                   counted(report.targets, "target"),
                                   counted(report.findings, "finding"))};
}

}  // namespace opdiff
