#pragma once

#include "targets/setup/backend.h"

namespace opdiff {

// Where a target's programs run, and how they are started.
struct Place {
  Strings connect{};      // gives a shell on a board, through stdin; empty: this machine
  std::string scratch{};  // the board's folder for temporary files, if not its usual one
  Strings copy{};         // files that go to the board
  Strings launcher{};     // stands before each program, as qemu does
  TextMap environment{};

  [[nodiscard]] bool is_remote() const { return !connect.empty(); }

  [[nodiscard]] Strings launching(const Strings& command) const {
    Strings whole;
    if (!environment.empty()) whole.emplace_back("env");
    for (const auto& [name, value] : environment) whole.push_back(name + "=" + value);
    whole.insert(whole.end(), launcher.begin(), launcher.end());
    whole.insert(whole.end(), command.begin(), command.end());
    return whole;
  }
};

}  // namespace opdiff
