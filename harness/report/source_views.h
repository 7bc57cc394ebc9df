#pragma once

#include "harness/report/check_views.h"
#include "harness/report/json.h"

// What `check --expect` adds to a report. Both are empty without it.
namespace opdiff {

std::string source_text(const CheckReport& report);
// The fields `blame` and `expected`.
Json source_fields(const CheckReport& report);

}  // namespace opdiff
