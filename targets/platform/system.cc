#include "targets/platform/system.h"

#include <fnmatch.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "reference_ops/core/text.h"

namespace opdiff {

SystemInfo this_system() {
  utsname system{};
  uname(&system);
  return {system.sysname, system.machine, system.nodename};
}

std::string processor_name() {
  std::string name = this_system().architecture;
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    if (line.starts_with("model name")) name = trimmed(line.substr(line.find(':') + 1));
  }
  return name;
}

int current_core() { return sched_getcpu(); }

Path path_of_this_program() { return std::filesystem::canonical("/proc/self/exe"); }

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

bool matches_pattern(const std::string& name, const std::string& pattern) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool is_older_version(const std::string& version, const std::string& than) {
  return strverscmp(version.c_str(), than.c_str()) < 0;
}

}  // namespace opdiff
