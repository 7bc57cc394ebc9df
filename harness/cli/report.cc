#include "bench/history.h"
#include "harness/cli/bench.h"
#include "harness/cli/commands.h"
#include "harness/report/baseline_file.h"
#include "harness/report/bench_views.h"
#include "harness/report/matrix/matrix.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

Json history_for(const ReportOptions& options) {
  const BenchOptions usual;
  Json listed = Json::array();
  if (options.database.empty() && !std::filesystem::exists(usual.database)) return listed;
  const std::vector<BenchRun> runs =
      History(options.database.empty() ? usual.database : options.database, false).runs();
  for (const Series& series : series_in(runs, usual)) listed.push_back(series_json(series));
  return listed;
}

// The names of the missing and the unfinished ones.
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

int report_command(const ReportOptions& options) {
  const auto suffix_of = [](const Path& file) { return lower_case(file.extension().string()); };
  for (const std::string& file : options.files) {
    OPDIFF_REQUIRE(
        is_one_of(suffix_of(file), {".html", ".htm", ".md", ".xml", ".json", ".toml"}),
        "-o must end in .html, .md, .xml (JUnit), .json or .toml (a baseline), but is {}", file);
    OPDIFF_REQUIRE(Path(file).filename() != "results.json",
                   "-o must not replace a run's results.json");
  }
  const std::vector<Column> columns = read_columns(options.sources, false);
  std::vector<const Column*> all;
  for (const Column& column : columns) all.push_back(&column);
  fmt::print(stderr, "{}", note_on_generators(all));
  // Through its text, so that every view has valid UTF-8.
  const Json matrix = Json::parse(json_text(matrix_json(columns, history_for(options)), -1));
  for (const std::string& file : options.files) {
    const std::string suffix = suffix_of(file);
    if (suffix == ".toml") {
      extend_baseline(file, matrix);
    } else {
      write_file(file, suffix == ".md"     ? matrix_markdown(matrix)
                       : suffix == ".xml"  ? matrix_junit(matrix)
                       : suffix == ".json" ? json_text(matrix)
                                           : matrix_html(matrix));
    }
  }
  const Strings notes = shard_notes(matrix);
  if (options.json) fmt::print("{}", json_text(matrix));
  FILE* stream = options.json ? stderr : stdout;
  for (const std::string& note : notes) fmt::print(stream, "{}\n", printable(note));
  fmt::print(stream, "Wrote {}: {}, {}.\n", printable(join(options.files, ", ")),
             counted(std::ssize(matrix.at("targets")), "target"),
             counted(std::ssize(matrix.at("findings")), "finding"));
  return notes.empty() ? 0 : kExitFaults;
}

}  // namespace opdiff
