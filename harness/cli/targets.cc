#include "harness/api/targets.h"

#include <CLI/CLI.hpp>

#include "harness/cli/shared_options.h"

namespace opdiff {

void add_targets(Commands& commands) {
  auto& name = commands.make<std::string>();
  Console& console = commands.console;
  CLI::App* targets =
      commands.app.add_subcommand("targets", "List the backends, install one, or check its set-up");
  CLI::App* install = targets->add_subcommand("install", "Make the target's virtual environment");
  CLI::App* doctor = targets->add_subcommand("doctor", "Check that the target starts and computes");
  for (CLI::App* command : {install, doctor})
    command->add_option("TARGET", name, "NAME[@VERSION][:key=value,...]")->required();
  for (CLI::App* command : {targets, install, doctor}) add_json_flag(*command, console);
  commands.actions.emplace_back(
      install, [&] { return console.finish(api::install(name, console.callbacks())); });
  commands.actions.emplace_back(
      doctor, [&] { return console.finish(api::doctor(name, console.callbacks())); });
  // This comes last, since `targets` also counts as given with one of its subcommands.
  commands.actions.emplace_back(targets, [&] { return console.finish(api::list_targets()); });
}

}  // namespace opdiff
