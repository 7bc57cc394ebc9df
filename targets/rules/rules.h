#pragma once

#include "targets/backend.h"

namespace opdiff {

// Predicts from documented limits what a backend would not take. It runs nothing.
std::unique_ptr<Target> make_rules_target(const Backend& backend);

}  // namespace opdiff
