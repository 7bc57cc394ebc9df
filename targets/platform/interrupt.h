#pragma once

namespace opdiff {

// Thrown out of any wait for a process, once the user has asked to stop.
struct Interrupted {};

// From here on, SIGINT, SIGTERM and SIGHUP ask to stop. A second one ends the program at once.
void catch_interrupts();
bool interrupted();

}  // namespace opdiff
