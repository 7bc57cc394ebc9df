#pragma once

#include "targets/platform/files.h"

// Questions for the operating system and its C library that standard C++ cannot ask.
namespace opdiff {

struct SystemInfo {
  std::string name;          // "Linux"
  std::string architecture;  // "x86_64"
  std::string host_name;
};
SystemInfo this_system();
// The processor's model name, or its architecture if the system gives no name.
std::string processor_name();
// The core on which the calling thread is running.
int current_core();
Path path_of_this_program();
bool stderr_is_terminal();

// Whether `name` matches a shell pattern such as "conv-*".
bool matches_pattern(const std::string& name, const std::string& pattern);
// Compares runs of digits as numbers, so that 1.9 is older than 1.10.
bool is_older_version(const std::string& version, const std::string& than);

}  // namespace opdiff
