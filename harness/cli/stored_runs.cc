#include "harness/api/stored_runs.h"

#include <CLI/CLI.hpp>

#include "harness/cli/shared_options.h"

namespace opdiff {

void add_report_and_diff(Commands& commands) {
  auto& reporting = commands.make<api::ReportOptions>();
  auto& comparing = commands.make<api::DiffOptions>();
  Console& console = commands.console;
  CLI::App* report = commands.app.add_subcommand(
      "report", "Merge runs and shards into a support matrix, or plot a model's check");
  report->add_option("DIR", reporting.sources, "Output folders, or a folder of them")->required();
  report
      ->add_option("-o,--output", reporting.files,
                   "By its suffix: .html, .md, .xml (JUnit), .json, or .toml (a baseline)")
      ->required()
      ->allow_extra_args(false)
      ->type_name("FILE");
  report
      ->add_option("--db", reporting.database,
                   "The benchmark history; opdiff-bench.db if it exists")
      ->type_name("FILE");
  add_json_flag(*report, console);
  CLI::App* diff =
      commands.app.add_subcommand("diff", "Show what one run has broken and fixed since another");
  diff->add_option("OLD", comparing.old_source, "An output folder, or a folder of shards")
      ->required();
  diff->add_option("NEW", comparing.new_source, "The same, of the later run")->required();
  add_fail_on_option(*diff, comparing.fail_on, kFailingOfAnyCase);
  add_json_flag(*diff, console);
  commands.actions.emplace_back(report, [&] { return console.finish(api::report(reporting)); });
  commands.actions.emplace_back(diff, [&] { return console.finish(api::diff(comparing)); });
}

}  // namespace opdiff
