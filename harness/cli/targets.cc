#include "harness/api/targets.h"

#include <CLI/CLI.hpp>

#include "harness/api/environments.h"
#include "harness/cli/shared_options.h"

namespace opdiff {
namespace {

void add_environment_commands(CLI::App& targets, Commands& commands) {
  auto& options = commands.make<api::PruneOptions>();
  Console& console = commands.console;
  CLI::App* list =
      targets.add_subcommand("environments", "List the virtual environments, with their sizes");
  CLI::App* prune = targets.add_subcommand("prune", "Remove virtual environments");
  CLI::Option* names = prune->add_option(
      "NAME", options.names,
      "An environment, or a pattern such as 'openvino-*'; all that are not pinned unless given");
  prune->add_flag("--all", options.all, "Remove the pinned ones too")->excludes(names);
  prune->add_flag("--dry-run", options.dry_run, "Only say what would be removed");
  for (CLI::App* command : {list, prune}) add_json_flag(*command, console);
  commands.actions.emplace_back(list, [&] { return console.finish(api::list_environments()); });
  commands.actions.emplace_back(prune,
                                [&] { return console.finish(api::prune_environments(options)); });
}

}  // namespace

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
  add_environment_commands(*targets, commands);
  // This comes last, since `targets` also counts as given with one of its subcommands.
  commands.actions.emplace_back(targets, [&] { return console.finish(api::list_targets()); });
}

}  // namespace opdiff
