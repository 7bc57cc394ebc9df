#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// What may follow one command, such as "golden add"; "" is opdiff itself.
struct CommandWords {
  std::string path;
  Strings subcommands{};
  Strings options{};
};

// `values` has the choices of those options that have any. zsh runs bash's script.
std::string completion_script(std::string_view shell, const std::vector<CommandWords>& commands,
                              const std::map<std::string, Strings>& values);

}  // namespace opdiff
