#include "harness/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "harness/cli/commands.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"

namespace opdiff {
namespace {

void print_json_error(int argc, char** argv, const std::string& message) {
  if (contains(Strings(argv, argv + argc), "--json")) std::cout << error_json(message);
}

int dispatch(int argc, char** argv) {
  CLI::App app("", "opdiff");
  // Listing the operators takes milliseconds, so it is done only for the help.
  const auto described = [&]() -> CLI::App& {
    return *app.description(
        fmt::format("Holds inference backends to bit-exact {}.", core_operators_text()));
  };
  app.set_version_flag("--version", "opdiff " OPDIFF_VERSION);
  app.require_subcommand(0, 1);
  Commands commands{app};
  for (const auto add : {add_test, add_run, add_eval, add_golden, add_check_and_fix, add_bench,
                         add_bisect, add_report_and_diff, add_targets, add_completion})
    add(commands);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (described().exit(error) == 0) return 0;
    print_json_error(argc, argv, error.what());
    return kExitBadUsage;
  }
  for (const auto& [command, action] : commands.actions) {
    if (*command) return action();
  }
  std::cerr << described().help();
  return kExitBadUsage;
}

}  // namespace

int run_command_line(int argc, char** argv) {
  set_note_handler([](const std::string& line) { fmt::print(stderr, "{}", printable_line(line)); });
  try {
    const int status = dispatch(argc, argv);
    // A short result is still in the buffer, so a full disk shows only now.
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
