#pragma once

#include "targets/setup/backend.h"

namespace opdiff {

// A sentence for each part of a rule that has no effect. Throws if a whole rule could never hold.
Strings notes_on_rules(const Backend& backend);

// Predicts from documented limits what a backend would not take. It runs nothing.
std::unique_ptr<Target> make_rules_target(const Backend& backend);

}  // namespace opdiff
