#pragma once

#include <sys/types.h>

#include "targets/target.h"

namespace opdiff {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  void reset(int number = -1);

 private:
  int number_;
};

// A child in a process group of its own. The group dies with this object, and with this program.
class Process {
 public:
  enum class Progress { kDone, kEnded, kTimedOut };

  // No shell reads `command`. Throws if it cannot be started.
  explicit Process(const Strings& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // To its stdin and from its stdout.
  Progress send(std::string_view bytes, Clock::time_point deadline);
  Progress receive(size_t count, std::string& bytes, Clock::time_point deadline);

  // Waits for the end. Empty for success; otherwise "SIGABRT" or "exit status 1".
  std::string wait(Clock::time_point deadline);
  // The end of what it wrote to stderr since the last call.
  std::string take_output();

 private:
  bool await(short event, Clock::time_point deadline);
  bool collect_output();

  pid_t pid_ = 0;
  Descriptor channel_;
  Descriptor log_;
  Descriptor lifeline_;
  std::string output_;
};

}  // namespace opdiff
