#pragma once

#include "harness/report/check_views.h"
#include "harness/report/json.h"

// What `check` says of several data sets, and of the source framework's outputs. Each is empty if
// the report has nothing of the kind.
namespace opdiff {

std::string data_sets_text(const CheckReport& report);
// Whether the exporter is right, and whether the backend is.
std::string parties_text(const CheckReport& report);
// The fields `data_sets` and `expect`.
Json data_set_fields(const CheckReport& report);

}  // namespace opdiff
