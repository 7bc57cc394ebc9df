#pragma once

namespace opdiff {

// Returns the exit status, having printed any error.
int run_command_line(int argc, char** argv);

}  // namespace opdiff
