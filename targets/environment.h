#pragma once

#include "targets/files.h"
#include "targets/target_name.h"

// The pinned virtual environments, one for each release of a backend.
namespace opdiff {

// What pip installs for the target: its wheel first.
Strings requirements_of(const TargetName& target);
Path environment_of(const TargetName& target);
bool is_installed(const TargetName& target);

// With python= set, if the backend is installed in $OPDIFF_PYTHON and the user chose no release.
TargetName located(TargetName target);

// The interpreter to run the target in. Makes the environment if need be, and says so on stderr.
std::string prepare_python(const TargetName& target);

}  // namespace opdiff
