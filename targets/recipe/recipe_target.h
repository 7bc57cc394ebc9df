#pragma once

#include "targets/setup/target_name.h"

namespace opdiff {

// `programs` is a folder that has the recipe's installed programs, or is empty.
std::unique_ptr<Target> make_recipe_target(const TargetName& target, const std::string& programs);

TextMap recipe_replay_files(const TargetName& target, const std::string& programs,
                            const Case& test);

}  // namespace opdiff
