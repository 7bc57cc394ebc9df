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

// "SIGABRT"; and "exit status 1", or nothing for success.
std::string signal_ending(int signal);
std::string exit_ending(int status);

// Of a program that was run to its end.
struct Completion {
  std::string ending;
  std::string log;  // stdout and stderr
  bool timed_out = false;
};

// A child in a process group of its own. The group dies with this object, and with this program.
class Process {
 public:
  enum class Progress { kDone, kEnded, kTimedOut };

  // No shell reads `command`. Throws if it cannot be started.
  // With a `folder`, it runs there, and its stderr goes to its stdout.
  explicit Process(const Strings& command, const std::string& folder = "");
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
  // Gives it no input, and waits for the end.
  Completion complete(Clock::time_point deadline);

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
