#pragma once

// Part of worker.h, and no interface of its own: prints the stack of a thread that crashes.

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

#ifdef __GLIBC__
#include <execinfo.h>
#endif

namespace opdiff::worker::detail {

// The line before the frames, by which opdiff finds them.
constexpr std::string_view kStackHeading = "\nNative stack, innermost frame first:\n";

#ifdef __GLIBC__

inline std::array<struct sigaction, NSIG> earlier_actions;
inline std::atomic<int> first_signal;
inline std::atomic<pthread_t> crashed_thread;

inline void die_of_first_signal(int /*signal*/) {
  std::signal(first_signal, SIG_DFL);
  std::raise(first_signal);
}

// The heap may be damaged, so nothing here allocates. If reading the stack hangs or crashes all the
// same, the process still dies of the first signal.
inline void print_stack(int signal, siginfo_t* cause, void* /*context*/) {
  if (int none = 0; !first_signal.compare_exchange_strong(none, signal)) {
    if (crashed_thread != pthread_self()) sleep(1);  // lets the first thread finish
    die_of_first_signal(signal);
  }
  crashed_thread = pthread_self();
  std::signal(SIGALRM, die_of_first_signal);
  alarm(1);
  constexpr int kOwnFrames = 2;  // this function's, and the kernel's for the signal
  std::array<void*, kOwnFrames + 24> frames{};
  const int count = backtrace(frames.data(), frames.size());
  if (count > kOwnFrames && write(STDERR_FILENO, kStackHeading.data(), kStackHeading.size()) > 0)
    backtrace_symbols_fd(&frames[kOwnFrames], count - kOwnFrames, STDERR_FILENO);
  alarm(0);
  // The earlier handler comes next. After a fault, returning repeats the instruction.
  sigaction(signal, &earlier_actions[signal], nullptr);
  if (cause->si_code <= 0) std::raise(signal);
}

inline void print_stack_at_crash() {
  // The first call of backtrace loads a library, which a handler must not do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  // The handler needs a stack of its own if the thread's has overflowed.
  static std::array<char, 1 << 17> memory;
  stack_t stack{};
  stack.ss_sp = memory.data();
  stack.ss_size = memory.size();
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = print_stack;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(signal, &action, &earlier_actions[signal]);
}

#else

inline void print_stack_at_crash() {}

#endif

}  // namespace opdiff::worker::detail
