#pragma once

#include "harness/report/run_report.h"
#include "harness/report/text.h"

namespace opdiff {

// Its JSON is also the contents of results.json.
View view_of(const RunReport& run);

}  // namespace opdiff
