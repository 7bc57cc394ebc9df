#include "targets/platform/interrupt.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "targets/platform/process.h"

namespace opdiff {
namespace {

constexpr std::array kInterruptSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<bool> stop_asked = false;

}  // namespace

void set_interrupted(bool is_interrupted) { stop_asked = is_interrupted; }

bool interrupted() { return stop_asked; }

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { set_interrupted(true); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : kInterruptSignals) {
    struct sigaction before {};
    sigaction(signal, nullptr, &before);
    const bool under_nohup = signal == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signal, &action, nullptr);
  }
}

bool is_interrupt_ending(std::string_view ending) {
  return std::ranges::any_of(kInterruptSignals,
                             [&](int signal) { return ending == signal_ending(signal); });
}

}  // namespace opdiff
