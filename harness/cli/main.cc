#include <CLI/CLI.hpp>

#include "fuzz/spec/keys.h"
#include "harness/cli/commands.h"
#include "harness/cli/completion.h"
#include "harness/report/json.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/profile.h"
#include "targets/backend.h"
#include "targets/interrupt.h"

namespace opdiff {
namespace {

constexpr int kMostJobs = 256;

void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print one JSON object");
}

void add_profile_option(CLI::App& command, std::string& profile) {
  command
      .add_option("--profile", profile,
                  "Hold TFLite's integer operators to this arithmetic, bit for bit")
      ->check(CLI::IsMember(Strings(kProfileNames.begin(), kProfileNames.end())));
}

void add_fail_on_option(CLI::App& command, Strings& outcomes, const std::string& usual) {
  command.add_option("--fail-on", outcomes, "The outcomes that give exit status 1, or none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("OUTCOMES")
      ->default_str(usual);
}

void add_judging_options(CLI::App& command, JudgingOptions& options, const std::string& failing) {
  command
      .add_option("-t,--target", options.targets,
                  "NAME[@VERSION][:key=value,...]; see `opdiff targets`")
      ->required()
      ->type_name("TARGET");
  command.add_option("-o,--output", options.folder, "Where findings and results.json go")
      ->type_name("DIR")
      ->capture_default_str();
  command
      .add_option("-j,--jobs", options.jobs,
                  "Workers side by side; one for each core, up to 8, unless given")
      ->check(CLI::Range(1, kMostJobs));
  command
      .add_option("--timeout", options.timeout,
                  "How long one load or one call may take; boards and toolchains get longer")
      ->type_name("TIME")
      ->default_str(options.usual_timeout);
  add_fail_on_option(command, options.fail_on, failing);
  command.add_flag("--fail-fast", options.fail_fast,
                   "Stop at the first finding with such an outcome");
  command.add_option("--rtol", options.rtol,
                     "A relative tolerance, in place of the derived bounds");
  command.add_option("--atol", options.atol,
                     "An absolute tolerance, in place of the derived bounds");
  command.add_option("--baseline", options.baseline, "Known findings, which do not fail the run")
      ->type_name("FILE");
  add_profile_option(command, options.profile);
  add_json_flag(command, options.json);
}

CLI::App* add_test(CLI::App& app, TestOptions& options) {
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
  return command;
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Judge backends on the given cases");
  command
      ->add_option("CASE", options.cases,
                   "A case line such as 'gru t=3 hidden=17', or a folder in ONNX's test layout")
      ->required();
  add_judging_options(*command, options, "mismatch,imprecise,crash,timeout,refused,fallback");
  // Otherwise it would take the cases that follow it.
  command->get_option("--target")->allow_extra_args(false);
  return command;
}

CLI::App* add_eval(CLI::App& app, EvalOptions& options) {
  CLI::App* command =
      app.add_subcommand("eval", "Compute a model's outputs with the reference alone");
  command->add_option("MODEL", options.model, "An ONNX or TFLite file")->required();
  command->add_option("--input", options.inputs, "An input, from a .npy or .pb file")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  Strings profiles{"spec", "onnx-reference"};
  profiles.insert(profiles.end(), kProfileNames.begin(), kProfileNames.end());
  command
      ->add_option("--profile", options.profile,
                   "The reading of ONNX, or TFLite's integer arithmetic")
      ->check(CLI::IsMember(profiles))
      ->capture_default_str();
  command->add_option("--format", options.format, "Of the output files")
      ->check(CLI::IsMember({"npy", "pb"}))
      ->capture_default_str();
  command->add_option("-o,--output", options.folder, "Where output_0.npy and the others go")
      ->required()
      ->type_name("DIR");
  add_json_flag(*command, options.json);
  return command;
}

using Actions = std::vector<std::pair<const CLI::App*, std::function<int()>>>;

Actions add_golden(CLI::App& app, GoldenOptions& options) {
  CLI::App* golden =
      app.add_subcommand("golden", "Verify, extend or export a catalogue of golden cases")
          ->require_subcommand(1);
  CLI::App* verify = golden->add_subcommand(
      "verify", "Recompute every digest; with -t, judge backends on the cases");
  add_judging_options(*verify, options, "mismatch,imprecise,crash,timeout");
  verify->get_option("--target")->required(false);
  CLI::App* regen =
      golden->add_subcommand("regen", "Rewrite the digests, and list the entries that change");
  CLI::App* add = golden->add_subcommand("add", "Add a case");
  add->add_option("CASE", options.words,
                  "A case line, a finding's or a test's folder, or a model file")
      ->required();
  add->add_option("--input", options.inputs, "An input of a model file, from a .npy or .pb file")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  add->add_option("--name", options.name, "Of the entry: lower-case letters, digits and hyphens");
  CLI::App* exporting = golden->add_subcommand("export", "Write the cases for use without opdiff");
  exporting->add_option("-o,--output", options.folder, "Where they go")
      ->required()
      ->type_name("DIR");
  exporting
      ->add_option("--format", options.forms,
                   "ONNX's test layout, .npy files, raw files or a C header; all unless given")
      ->delimiter(',')
      ->check(CLI::IsMember({"layout", "npy", "raw", "c"}));
  add_profile_option(*exporting, options.profile);
  exporting
      ->add_option("--header-case-bytes", options.header_case_bytes,
                   "The most that one case may take in the C header")
      ->check(CLI::PositiveNumber)
      ->type_name("N")
      ->capture_default_str();
  for (CLI::App* command : {verify, regen, add, exporting}) {
    command->add_option("--dir", options.catalogue, "Your own catalogue, in place of opdiff's")
        ->type_name("CATALOGUE");
    if (command != verify) add_json_flag(*command, options.json);
  }
  for (CLI::App* command : {verify, exporting}) {
    command
        ->add_option("--only", options.only, "Only entries with such names, as in 'tflite-lstm-*'")
        ->delimiter(',')
        ->type_name("PATTERNS");
  }
  return {{verify, [&] { return golden_verify_command(options); }},
          {regen, [&] { return golden_regen_command(options); }},
          {add, [&] { return golden_add_command(options); }},
          {exporting, [&] { return golden_export_command(options); }}};
}

void add_model_input_options(CLI::App& command, Strings& inputs, Strings& shapes) {
  command
      .add_option("--input", inputs,
                  "An input of a model, from a .npy or .pb file; generated unless given")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  command
      .add_option(
          "--shape", shapes,
          "A generated input's shape, as in x=1,3,64,64, or a symbolic length, as in batch=2")
      ->allow_extra_args(false)
      ->type_name("NAME=LENGTHS");
}

Actions add_check_and_fix(CLI::App& app, ModelOptions& options) {
  CLI::App* check = app.add_subcommand(
      "check", "Find what fails in your model, and write reproducers without its weights");
  CLI::App* fix = app.add_subcommand("fix", "Rewrite your model around what fails, and verify it");
  for (CLI::App* command : {check, fix}) {
    command->add_option("MODEL", options.model, "An ONNX or TFLite file of any operators")
        ->required();
    add_judging_options(*command, options, "mismatch,imprecise,crash,timeout,refused,fallback");
    command->get_option("--target")->expected(1)->allow_extra_args(false);
    for (const char* name : {"--jobs", "--fail-fast", "--baseline"})
      command->remove_option(command->get_option(name));
    add_model_input_options(*command, options.inputs, options.shapes);
    command
        ->add_option("--host", options.host,
                     "Computes what flows through the model; onnxruntime:opt=none or "
                     "litert:kernels=reference unless given")
        ->type_name("TARGET");
  }
  check->get_option("--output")->description("Where the findings go");
  check->add_flag("--keep-weights", options.keep_weights,
                  "Write a reproducer with the real values, where the fault needs them");
  fix->remove_option(fix->get_option("--output"));
  fix->add_option("-o,--output", options.file, "Where the fixed model goes")
      ->required()
      ->type_name("FILE");
  return {{check, [&] { return check_command(options); }},
          {fix, [&] { return fix_command(options); }}};
}

Actions add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App* bench =
      app.add_subcommand("bench", "Time backends, keep the history, and find regressions")
          ->require_subcommand(1);
  CLI::App* run =
      bench->add_subcommand("run", "Judge and time cases, and store the figures under a label");
  CLI::App* compare = bench->add_subcommand("compare", "Compare two labels, or two live targets");
  CLI::App* history =
      bench->add_subcommand("history", "Show each case's series, and where it changed");
  CLI::App* importing = bench->add_subcommand("import", "Store runs from Google Benchmark's JSON");
  CLI::App* exporting = bench->add_subcommand("export", "Write a label as Google Benchmark's JSON");
  run->add_option(
      "CASE", options.words,
      "A case line, a test's folder or a model file; a suite of realistic shapes unless given");
  compare->add_option("WHAT", options.words,
                      "The labels OLD NEW; or, with -t OLD -t NEW, cases as for `run`");
  history->add_option("TEXT", options.words, "Only cases whose names hold this");
  importing->add_option("FILE", options.words, "From --benchmark_out or `opdiff bench export`")
      ->required();
  exporting->add_option("LABEL", options.label)->required();
  exporting->add_option("-o,--output", options.file, "Where it goes")
      ->required()
      ->type_name("FILE");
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
    add_json_flag(*command, options.json);
  }
  for (CLI::App* command : {run, compare}) {
    add_model_input_options(*command, options.inputs, options.shapes);
    command->add_option("--timeout", options.timeout, "How long one load or one call may take")
        ->type_name("TIME")
        ->capture_default_str();
  }
  for (CLI::App* command : {compare, history}) {
    command->add_option("--threshold", options.threshold, "The least change that counts")
        ->type_name("PERCENT")
        ->capture_default_str();
    command
        ->add_option("--drift", options.drift,
                     "The standard deviation of a time from one stored run to the next")
        ->type_name("PERCENT")
        ->capture_default_str();
  }
  run->add_option("--label", options.label, "Such as a commit; the time unless given");
  importing->add_option("--label", options.label,
                        "Such as a commit; the file's own, or its name, unless given");
  run->add_option("--processes", options.processes, "Fresh processes for each case")
      ->check(CLI::Range(2, 1000))
      ->capture_default_str();
  compare->add_option("--time", options.time, "For each case of two live targets, with its rerun")
      ->type_name("TIME")
      ->capture_default_str();
  compare->add_flag("--across-machines", options.across_machines,
                    "Compare labels that come from different machines");
  return {{run, [&] { return bench_run_command(options); }},
          {compare, [&] { return bench_compare_command(options); }},
          {history, [&] { return bench_history_command(options); }},
          {importing, [&] { return bench_import_command(options); }},
          {exporting, [&] { return bench_export_command(options); }}};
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

void collect_words(const CLI::App& command, const std::string& path,
                   std::vector<CommandWords>& all) {
  CommandWords words{path};
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) words.options.push_back("--" + name);
    for (const std::string& name : option->get_snames()) words.options.push_back("-" + name);
  }
  for (const CLI::App* inner : command.get_subcommands({})) {
    words.subcommands.push_back(inner->get_name());
    collect_words(*inner, (path.empty() ? "" : path + " ") + inner->get_name(), all);
  }
  all.push_back(std::move(words));
}

int completion_command(const CLI::App& app, const std::string& shell) {
  std::vector<CommandWords> commands;
  collect_words(app, "", commands);
  Strings targets;
  for (const Backend& backend : all_backends()) targets.push_back(backend.name);
  std::cout << completion_script(shell, commands,
                                 {{"-t | --target | install | doctor", targets},
                                  {"--op", {kFamilies.begin(), kFamilies.end()}},
                                  {"--profile", {kProfileNames.begin(), kProfileNames.end()}},
                                  {"completion", {"bash", "zsh"}}});
  return 0;
}

void print_json_error(int argc, char** argv, const std::string& message) {
  if (contains(Strings(argv, argv + argc), "--json")) std::cout << json_text({{"error", message}});
}

int dispatch(int argc, char** argv) {
  CLI::App app("Holds inference backends to bit-exact LSTM, GRU, RNN, Slice, Transpose and Resize.",
               "opdiff");
  app.set_version_flag("--version", "opdiff " OPDIFF_VERSION);
  app.require_subcommand(0, 1);
  TestOptions test_options;
  RunOptions run_options;
  EvalOptions eval_options;
  const CLI::App* test = add_test(app, test_options);
  const CLI::App* run = add_run(app, run_options);
  const CLI::App* eval = add_eval(app, eval_options);

  GoldenOptions golden_options;
  Actions actions = add_golden(app, golden_options);
  ModelOptions model_options;
  append(actions, add_check_and_fix(app, model_options));
  BenchOptions bench_options;
  append(actions, add_bench(app, bench_options));
  ReportOptions report_options;
  DiffOptions diff_options;
  append(actions, add_report_and_diff(app, report_options, diff_options));

  std::string name;
  bool json = false;
  CLI::App* targets =
      app.add_subcommand("targets", "List the backends, install one, or check its set-up");
  CLI::App* install = targets->add_subcommand("install", "Make the target's virtual environment");
  CLI::App* doctor = targets->add_subcommand("doctor", "Check that the target starts and computes");
  for (CLI::App* command : {install, doctor})
    command->add_option("TARGET", name, "NAME[@VERSION][:key=value,...]")->required();
  for (CLI::App* command : {targets, install, doctor}) add_json_flag(*command, json);

  CLI::App* completion = app.add_subcommand(
      "completion", "Print a script that completes opdiff's commands in a shell");
  completion->add_option("SHELL", name)->required()->check(CLI::IsMember({"bash", "zsh"}));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    print_json_error(argc, argv, error.what());
    return kExitBadUsage;
  }
  if (*test) return test_command(test_options);
  if (*run) return run_command(run_options);
  if (*eval) return eval_command(eval_options);
  for (const auto& [command, action] : actions) {
    if (*command) return action();
  }
  if (*completion) return completion_command(app, name);
  if (*install) return install_command(name, json);
  if (*doctor) return doctor_command(name, json);
  if (*targets) return list_targets_command(json);
  std::cerr << app.help();
  return kExitBadUsage;
}

}  // namespace
}  // namespace opdiff

int main(int argc, char** argv) {
  try {
    return opdiff::dispatch(argc, argv);
  } catch (const opdiff::Interrupted&) {
    return opdiff::kExitInterrupted;
  } catch (const std::exception& error) {
    std::cerr << "opdiff: " << error.what() << "\n";
    opdiff::print_json_error(argc, argv, error.what());
    return opdiff::kExitBadUsage;
  }
}
