#include "library/testing/last_words.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

namespace opdiff {
namespace {

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

// Handlers belong to the process, so of tests in several threads only one has last words.
std::atomic<const std::string*> pending = nullptr;
std::array<struct sigaction, kFatalSignals.size()> earlier_handlers;

void restore_handlers() {
  for (size_t k = 0; k < kFatalSignals.size(); ++k)
    sigaction(kFatalSignals[k], &earlier_handlers[k], nullptr);
}

void speak(int signal, siginfo_t* cause, void* /*context*/) {
  if (const std::string* text = pending)
    std::ignore = write(STDERR_FILENO, text->data(), text->size());
  restore_handlers();
  // A faulting instruction runs again, and so shows a sanitizer its own address.
  if (cause->si_code <= 0) std::raise(signal);
}

}  // namespace

LastWords::LastWords(std::string text) : text_(std::move(text)) {
  const std::string* none = nullptr;
  if (!pending.compare_exchange_strong(none, &text_)) return;
  struct sigaction action {};
  action.sa_sigaction = speak;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t k = 0; k < kFatalSignals.size(); ++k)
    sigaction(kFatalSignals[k], &action, &earlier_handlers[k]);
}

LastWords::~LastWords() {
  if (pending != &text_) return;
  restore_handlers();
  pending = nullptr;
}

}  // namespace opdiff
