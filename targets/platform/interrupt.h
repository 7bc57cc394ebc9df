#pragma once

#include <string_view>

// Cancellation is one flag for the whole process. A campaign that sees it returns what it has so
// far. Any other wait for a backend throws Interrupted.
namespace opdiff {

struct Interrupted {};

// Any thread or signal handler may set the flag. It stays set until it is cleared.
void set_interrupted(bool is_interrupted);
bool interrupted();

// From here on, SIGINT, SIGTERM and SIGHUP set the flag. A second one ends the program at once.
void catch_interrupts();
// Whether a process with this ending was stopped by one of those three signals.
bool is_interrupt_ending(std::string_view ending);

}  // namespace opdiff
