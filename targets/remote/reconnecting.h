#pragma once

#include <functional>

#include "targets/stopwatch.h"

namespace opdiff {

// Each tries again where the connection to a board is lost, and gives the board time to reboot.
// A board that stays away ends the run. The copy in use is replaced by one from `make`.
std::unique_ptr<Target> reconnecting(const std::string& name,
                                     std::function<std::unique_ptr<Target>()> make);
std::unique_ptr<Stopwatch> reconnecting(const std::string& name,
                                        std::function<std::unique_ptr<Stopwatch>()> make);

}  // namespace opdiff
