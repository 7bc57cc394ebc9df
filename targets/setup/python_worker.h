#pragma once

#include "targets/setup/target_name.h"

// How a Python worker starts. Its sources come over stdin, so the interpreter needs no part of
// opdiff installed.
namespace opdiff {

// Runs bootstrap.py in the interpreter.
Strings python_worker_command(const std::string& python);
// The line of JSON that bootstrap.py reads first: the worker's modules, the adaptor, its
// options, and the library that prints a crash's stack.
std::string python_setup_line(const TargetName& target, bool timed);

}  // namespace opdiff
