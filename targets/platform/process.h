#pragma once

#include "reference_ops/core/graph.h"
#include "targets/platform/duration.h"
#include "targets/platform/files.h"

namespace opdiff {

// An ending says how a process ended: "SIGABRT", "exit status 1", or nothing for success. Workers
// report endings in the same form, and findings store them.
std::string signal_ending(int signal);
std::string exit_ending(int status);
bool is_signal_ending(std::string_view ending);

// The result of running a program to its end.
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

  // These write to its stdin and read from its stdout.
  Progress send(std::string_view bytes, Clock::time_point deadline);
  Progress receive(size_t count, std::string& bytes, Clock::time_point deadline);

  // The child may write to an eventfd, its descriptor 98, to say that it has output to read. By
  // waiting for that, we wake once for several writes. The wait ends after 20 ms in any case.
  void wait_for_wakeup();
  // Whether it has done so since the last call.
  bool take_wakeup();

  // Waits for the end. Empty for success; otherwise "SIGABRT" or "exit status 1".
  std::string wait(Clock::time_point deadline);
  // The end of what it wrote to stderr since the last call, up to 64 kB.
  static constexpr size_t kShortOutput = 4000;
  static constexpr size_t kLongestOutput = 1 << 16;
  std::string take_output(size_t most_bytes = kShortOutput);
  // Gives it no input, and waits for the end.
  Completion complete(Clock::time_point deadline);

 private:
  bool await(short event, Clock::time_point deadline);
  bool collect_output();

  int pid_ = 0;
  Descriptor channel_;
  Descriptor log_;
  Descriptor lifeline_;
  Descriptor wakeup_;
  std::string unread_;  // what has come from its stdout beyond the last `receive`
  std::string output_;
};

}  // namespace opdiff
