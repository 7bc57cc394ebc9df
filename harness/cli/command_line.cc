#include "harness/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "harness/cli/commands.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"

namespace opdiff {
namespace {

void print_json_error(const Strings& words, const std::string& message) {
  if (contains(words, "--json")) std::cout << error_json(message);
}

int dispatch(const Strings& words) {
  CLI::App app("", "opdiff");
  // Listing the operators takes milliseconds, so it is done only for the help.
  const auto described = [&]() -> CLI::App& {
    return *app.description(
        fmt::format("Holds inference backends to bit-exact {}.", core_operators_text()));
  };
  app.set_version_flag("--version", "opdiff " OPDIFF_VERSION);
  app.require_subcommand(0, 1);
  Commands commands{app};
  // Building the other commands' flags would take longer than a small model does.
  const bool is_eval = !words.empty() && words.front() == "eval";
  for (const auto add : {add_test, add_run, add_eval, add_golden, add_check_and_fix, add_bench,
                         add_bisect, add_report_and_diff, add_targets, add_completion}) {
    if (!is_eval || add == add_eval) add(commands);
  }
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (described().exit(error) == 0) return 0;
    print_json_error(words, error.what());
    return kExitBadUsage;
  }
  for (const auto& [command, action] : commands.actions) {
    if (*command) return action();
  }
  std::cerr << described().help();
  return kExitBadUsage;
}

int exit_status_of(const Strings& words) {
  try {
    const int status = dispatch(words);
    // A short result is still in the buffer, so a full disk shows only now.
    OPDIFF_REQUIRE(std::fflush(stdout) == 0 && std::ferror(stdout) == 0,
                   "cannot write to standard output: {}", std::generic_category().message(errno));
    return status;
  } catch (const Interrupted&) {
    return kExitInterrupted;
  } catch (const std::exception& error) {
    std::cerr << "opdiff: " << error.what() << "\n";
    print_json_error(words, error.what());
    return kExitBadUsage;
  }
}

// Runs one `eval` after another, so that the Python package starts the program only once. On stdin,
// a NUL ends each word, and an empty word ends the call. On stdout, a NUL ends its JSON.
void serve_evaluations() {
  Strings words{"eval"};
  for (std::string word; std::getline(std::cin, word, '\0');) {
    if (!word.empty()) {
      words.push_back(word);
      continue;
    }
    exit_status_of(std::exchange(words, {"eval"}));
    std::cout << '\0' << std::flush;
  }
}

}  // namespace

int run_command_line(int argc, char** argv) {
  set_note_handler([](const std::string& line) { fmt::print(stderr, "{}", printable_line(line)); });
  const Strings words(argv + std::min(argc, 1), argv + argc);
  if (words != Strings{"--serve-python"}) return exit_status_of(words);
  serve_evaluations();
  return 0;
}

}  // namespace opdiff
