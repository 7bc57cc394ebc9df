#pragma once

#include "targets/setup/target_name.h"

namespace opdiff {

// The target's program=, or else its worker, which is built on first use. A built one is added to
// what goes to a board.
std::string prepare_native_worker(TargetName& target);

Strings native_command(const TargetName& target, const std::string& program, bool timed);

TextMap native_replay_files(const TargetName& target, const std::string& program, const Case& test);

}  // namespace opdiff
