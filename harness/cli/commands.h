#pragma once

#include "harness/cli/console.h"

namespace CLI {
class App;
}

namespace opdiff {

// What the commands are added to. Each parses its flags, calls harness/api, and prints the result.
struct Commands {
  CLI::App& app;
  Console console{};
  // What to run for each command once its flags are parsed. It returns the exit status.
  std::vector<std::pair<const CLI::App*, std::function<int()>>> actions{};

  // Makes a T that lives as long as the commands, for flags to be parsed into.
  template <class T>
  T& make() {
    return *static_cast<T*>(storage.emplace_back(std::make_shared<T>()).get());
  }
  std::vector<std::shared_ptr<void>> storage{};
};

void add_test(Commands& commands);
void add_run(Commands& commands);
void add_eval(Commands& commands);
void add_golden(Commands& commands);
void add_check_and_fix(Commands& commands);
void add_bench(Commands& commands);
void add_bisect(Commands& commands);
void add_report_and_diff(Commands& commands);
void add_targets(Commands& commands);
void add_completion(Commands& commands);

}  // namespace opdiff
