#include "harness/cli/options/command_line.h"

#include "fuzz/case/keys.h"
#include "harness/cli/completion.h"
#include "harness/cli/options/options.h"
#include "harness/report/json.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/profile.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/setup/backend.h"

namespace opdiff {
namespace {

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
  Actions actions = add_test(app, test_options);
  append(actions, add_run(app, run_options));
  append(actions, add_eval(app, eval_options));
  GoldenOptions golden_options;
  append(actions, add_golden(app, golden_options));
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

int run_command_line(int argc, char** argv) {
  set_note_handler([](const std::string& line) { fmt::print(stderr, "{}\n", line); });
  try {
    const int status = dispatch(argc, argv);
    // A short result reaches a full disk only now.
    OPDIFF_REQUIRE(std::fflush(stdout) == 0 && std::ferror(stdout) == 0,
                   "cannot write to standard output: {}", std::generic_category().message(errno));
    return status;
  } catch (const Interrupted&) {
    return kExitInterrupted;
  } catch (const std::exception& error) {
    std::cerr << "opdiff: " << error.what() << "\n";
    print_json_error(argc, argv, error.what());
    return kExitBadUsage;
  }
}

}  // namespace opdiff
