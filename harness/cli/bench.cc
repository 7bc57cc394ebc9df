#include "harness/api/bench.h"

#include <CLI/CLI.hpp>

#include "harness/cli/shared_options.h"
#include "targets/platform/files.h"

namespace opdiff {
namespace {

// With two targets, the arguments are cases. Otherwise they are two labels.
BenchComparison compare_as_asked(Strings arguments, bool with_previous, api::BenchOptions options,
                                 const api::Callbacks& callbacks) {
  if (with_previous) {
    OPDIFF_REQUIRE(options.targets.size() <= 1 && arguments.size() == 1,
                   "--previous goes with one label, as in `compare --previous NEW`");
    arguments.insert(arguments.begin(), api::label_before(arguments[0], options));
  }
  if (options.targets.size() == 2) {
    options.cases = joined_cases(arguments);
    return api::bench_compare_targets(options, callbacks);
  }
  OPDIFF_REQUIRE(options.targets.size() <= 1 && arguments.size() == 2,
                 "give two labels, as in `compare OLD NEW`, or two targets, as in `compare -t OLD "
                 "-t NEW [CASE]...`");
  OPDIFF_REQUIRE(options.threads == 1,
                 "--threads goes with two live targets; in the history, choose a target such as "
                 "-t NAME:threads=2");
  return api::bench_compare_labels(arguments[0], arguments[1], options, callbacks);
}

// Writes the result as Markdown too, if a file is named.
template <class Result>
Result summarized(Result result, const std::string& file) {
  if (!file.empty()) write_file(file, markdown_of(result));
  return result;
}

void add_timing_options(CLI::App& command, api::BenchOptions& options) {
  add_model_input_options(command, options);
  add_signature_option(command, options.signature, "the first");
  command.add_option("--timeout", options.timeout, "How long one load or one call may take")
      ->type_name("TIME")
      ->capture_default_str();
  command.add_option("--threads", options.threads, "How many threads each backend may use")
      ->capture_default_str();
}

void add_run_options(CLI::App& run, api::BenchOptions& options) {
  run.add_option("--label", options.label, "Such as a commit; the time unless given");
  run.add_option("--control", options.control,
                 "A fixed target, such as a pinned release, to time in turns with the others. "
                 "Their ratios to it are stored, and do not drift with the machine")
      ->type_name("TARGET");
  run.add_option("--processes", options.processes,
                 "Fresh processes for each case; 5 unless given, or up to 15 with a control")
      ->check(CLI::Range(2, 1000));
}

void add_criteria_options(CLI::App& command, api::BenchOptions& options, std::string& markdown) {
  command.add_option("--markdown", markdown, "Also write a summary in Markdown to this .md file")
      ->type_name("FILE")
      ->check([](const std::string& file) {
        return std::string(file.ends_with(".md") ? "" : "it must end in .md");
      });
  command.add_option("--threshold", options.threshold, "The least change that counts")
      ->type_name("PERCENT")
      ->capture_default_str();
  command
      .add_option("--drift", options.drift,
                  "The standard deviation of a time from one stored run to the next")
      ->type_name("PERCENT")
      ->capture_default_str();
  command
      .add_option("--control-drift", options.control_drift,
                  "The same for a time's ratio to the control's")
      ->type_name("PERCENT")
      ->capture_default_str();
}

}  // namespace

void add_bench(Commands& commands) {
  auto& options = commands.make<api::BenchOptions>();
  auto& words = commands.make<Strings>();
  auto& file = commands.make<std::string>();
  auto& with_previous = commands.make<bool>();
  Console& console = commands.console;
  CLI::App* bench =
      commands.app.add_subcommand("bench", "Time backends, keep the history, and find regressions")
          ->require_subcommand(1);
  CLI::App* run =
      bench->add_subcommand("run", "Judge and time cases, and store the figures under a label");
  CLI::App* compare = bench->add_subcommand("compare", "Compare two labels, or two live targets");
  CLI::App* history =
      bench->add_subcommand("history", "Show each case's series, and where it changed");
  CLI::App* importing = bench->add_subcommand("import", "Store runs from Google Benchmark's JSON");
  CLI::App* exporting = bench->add_subcommand("export", "Write a label as Google Benchmark's JSON");
  run->add_option(
      "CASE", words,
      "A case line, a test's folder or a model file; a suite of realistic shapes unless given");
  compare->add_option("WHAT", words,
                      "The labels OLD NEW; or, with -t OLD -t NEW, cases as for `run`");
  history->add_option("TEXT", words, "Only cases whose names hold this");
  importing->add_option("FILE", words, "From --benchmark_out or `opdiff bench export`")->required();
  exporting->add_option("LABEL", options.label)->required();
  exporting->add_option("-o,--output", file, "Where it goes")->required()->type_name("FILE");
  for (CLI::App* command : {run, compare, history, importing, exporting}) {
    CLI::Option* target =
        command->add_option("-t,--target", options.targets,
                            "NAME[@VERSION][:key=value,...]; in the history, without the version");
    target->allow_extra_args(false)->required(command == run)->type_name("TARGET");
    if (command != run && command != compare) target->expected(1);
    command->add_option("--db", options.database, "The history")
        ->type_name("FILE")
        ->capture_default_str();
    command
        ->add_option("--machine", options.machine,
                     "The machine's name in the history; its host name and processor unless given")
        ->type_name("NAME");
    add_json_flag(*command, console);
  }
  for (CLI::App* command : {run, compare}) add_timing_options(*command, options);
  for (CLI::App* command : {compare, history}) add_criteria_options(*command, options, file);
  add_run_options(*run, options);
  importing->add_option("--label", options.label,
                        "Such as a commit; the file's own, or its name, unless given");
  compare->add_flag("--previous", with_previous,
                    "Compare one label with the label that was stored before it");
  compare->add_option("--time", options.time, "For each case of two live targets, with its rerun")
      ->type_name("TIME")
      ->capture_default_str();
  compare->add_flag("--across-machines", options.across_machines,
                    "Compare labels that come from different machines");
  commands.actions.emplace_back(run, [&] {
    options.cases = joined_cases(words);
    return console.finish(api::bench_run(options, console.callbacks()));
  });
  commands.actions.emplace_back(compare, [&] {
    return console.finish(
        summarized(compare_as_asked(words, with_previous, options, console.callbacks()), file));
  });
  commands.actions.emplace_back(history, [&] {
    options.cases = words;
    return console.finish(summarized(api::bench_history(options), file));
  });
  commands.actions.emplace_back(importing,
                                [&] { return console.finish(api::bench_import(words, options)); });
  commands.actions.emplace_back(exporting,
                                [&] { return console.finish(api::bench_export(file, options)); });
}

}  // namespace opdiff
