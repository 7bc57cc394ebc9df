#include "harness/cli/completion.h"

#include "reference_ops/core/text.h"

namespace opdiff {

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

}  // namespace opdiff
