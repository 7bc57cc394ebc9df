#include "harness/cli/options/options.h"

namespace opdiff {

Actions add_test(CLI::App& app, TestOptions& options) {
  CLI::App* command =
      app.add_subcommand("test", "Generate cases, judge backends on them, and write findings");
  add_judging_options(*command, options, "mismatch,imprecise,crash,timeout");
  command
      ->add_option("--op", options.ops, "Only these of lstm, gru, rnn, slice, transpose and resize")
      ->delimiter(',')
      ->type_name("OPS");
  command->add_option("--type", options.types, "Only data of these types, such as int8,int16")
      ->delimiter(',')
      ->type_name("TYPES");
  command->add_option("--cases", options.cases, "Stop after this many cases, over all shards")
      ->type_name("N");
  command
      ->add_option("--time", options.time,
                   "Stop after this long on each target, such as 90s or 10m; 30s without --cases")
      ->type_name("TIME");
  command->add_option("--seed", options.seed, "Chooses the cases")
      ->type_name("S")
      ->capture_default_str();
  command
      ->add_option("--shard", options.shard,
                   "Run the Ith of N parts of the campaign, counting from 1")
      ->type_name("I/N");
  command->add_flag("--resume", options.resume,
                    "Go on with the campaign in the output folder, if there is one");
  return {{command, [&] { return test_command(options); }}};
}

Actions add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Judge backends on the given cases");
  command
      ->add_option("CASE", options.cases,
                   "A case line such as 'gru t=3 hidden=17', or a folder in ONNX's test layout")
      ->required();
  add_judging_options(*command, options, "mismatch,imprecise,crash,timeout,refused,fallback");
  // Otherwise it would take the cases that follow it.
  command->get_option("--target")->allow_extra_args(false);
  return {{command, [&] { return run_command(options); }}};
}

Actions add_report_and_diff(CLI::App& app, ReportOptions& reporting, DiffOptions& comparing) {
  CLI::App* report = app.add_subcommand("report", "Merge runs and shards into a support matrix");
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
  add_json_flag(*report, reporting.json);
  CLI::App* diff =
      app.add_subcommand("diff", "Show what one run has broken and fixed since another");
  diff->add_option("OLD", comparing.old, "An output folder, or a folder of shards")->required();
  diff->add_option("NEW", comparing.fresh, "The same, of the later run")->required();
  add_fail_on_option(*diff, comparing.fail_on, "mismatch,imprecise,crash,timeout");
  add_json_flag(*diff, comparing.json);
  return {{report, [&] { return report_command(reporting); }},
          {diff, [&] { return diff_command(comparing); }}};
}

}  // namespace opdiff
