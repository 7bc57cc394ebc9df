#include "targets/platform/crash_message.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

namespace opdiff {
namespace {

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

// Handlers belong to the process, so if several threads have a message, only the first counts.
std::atomic<const std::string*> pending_crash_message = nullptr;
std::array<struct sigaction, kFatalSignals.size()> earlier_handlers;

void restore_handlers() {
  for (size_t k = 0; k < kFatalSignals.size(); ++k)
    sigaction(kFatalSignals[k], &earlier_handlers[k], nullptr);
}

void write_crash_message(int signal, siginfo_t* cause, void* /*context*/) {
  if (const std::string* text = pending_crash_message)
    std::ignore = write(STDERR_FILENO, text->data(), text->size());
  restore_handlers();
  // A signal that was sent must be raised again. After a fault, returning repeats the instruction,
  // so that a sanitizer's handler sees the real address.
  if (cause->si_code <= 0) std::raise(signal);
}

}  // namespace

CrashMessage::CrashMessage(std::string text) : text_(std::move(text)) {
  const std::string* none = nullptr;
  if (!pending_crash_message.compare_exchange_strong(none, &text_)) return;
  struct sigaction action {};
  action.sa_sigaction = write_crash_message;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t k = 0; k < kFatalSignals.size(); ++k)
    sigaction(kFatalSignals[k], &action, &earlier_handlers[k]);
}

CrashMessage::~CrashMessage() {
  if (pending_crash_message != &text_) return;
  restore_handlers();
  pending_crash_message = nullptr;
}

}  // namespace opdiff
