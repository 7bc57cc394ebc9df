#include <CLI/CLI.hpp>

#include "fuzz/generate/op_words.h"
#include "harness/cli/commands.h"
#include "reference_ops/core/profile.h"
#include "reference_ops/core/text.h"
#include "targets/setup/backend.h"

namespace opdiff {
namespace {

// What may follow one command, such as "golden add"; "" is opdiff itself.
struct CommandWords {
  std::string path;
  Strings subcommands{};
  Strings options{};
};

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

// `values` has the choices of those options that have any. zsh runs bash's script.
std::string completion_script(std::string_view shell, const std::vector<CommandWords>& commands,
                              const std::map<std::string, Strings>& values) {
  Strings paths;
  std::string by_command;
  for (const CommandWords& command : commands) {
    if (!command.path.empty()) paths.push_back(fmt::format("'{}'", command.path));
    by_command += fmt::format("    '{}') choices='{}' options='{}' ;;\n", command.path,
                              join(command.subcommands, " "), join(command.options, " "));
  }
  std::string by_option;
  for (const auto& [word, choices] : values)
    by_option += fmt::format("    {}) choices='{}' ;;\n", word, join(choices, " "));
  return fmt::format(R"script({}_opdiff() {{
  local command='' word choices options current="${{COMP_WORDS[COMP_CWORD]}}"
  for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD - 1))}}"; do
    case "${{command:+$command }}$word" in
      {}) command="${{command:+$command }}$word" ;;
    esac
  done
  case "$command" in
{}  esac
  case "${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}  esac
  [[ $current == -* ]] && choices=$options
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}}
complete -o default -F _opdiff opdiff
)script",
                     shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "",
                     join(paths, " | "), by_command, by_option);
}

int print_completion(const CLI::App& app, const std::string& shell) {
  std::vector<CommandWords> commands;
  collect_words(app, "", commands);
  Strings targets;
  for (const Backend& backend : all_backends()) targets.push_back(backend.name);
  std::cout << completion_script(shell, commands,
                                 {{"-t | --target | install | doctor", targets},
                                  {"--op", op_words()},
                                  {"--profile", {kProfileNames.begin(), kProfileNames.end()}},
                                  {"completion", {"bash", "zsh"}}});
  return 0;
}

}  // namespace

void add_completion(Commands& commands) {
  auto& shell = commands.make<std::string>();
  CLI::App* completion = commands.app.add_subcommand(
      "completion", "Print a script that completes opdiff's commands in a shell");
  completion->add_option("SHELL", shell)->required()->check(CLI::IsMember(Strings{"bash", "zsh"}));
  commands.actions.emplace_back(completion, [&] { return print_completion(commands.app, shell); });
}

}  // namespace opdiff
