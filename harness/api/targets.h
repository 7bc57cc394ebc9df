#pragma once

#include "harness/api/options.h"
#include "harness/report/target_views.h"

namespace opdiff::api {

TargetList list_targets();

// Makes the target's virtual environment, and builds its worker if it has one.
Installation install(const std::string& target, const Callbacks& callbacks = {});

// Starts the target, and judges it on the plainest case of each family.
DoctorReport doctor(const std::string& target, const Callbacks& callbacks = {});

}  // namespace opdiff::api
