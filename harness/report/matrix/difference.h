#pragma once

#include "harness/report/matrix/column.h"

namespace opdiff {

// The findings that only one of two runs has, as `broken` and `fixed`, and the count of the others.
// Each is `confirmed` if the other run had one of its very cases, and passed it or failed
// otherwise.
Json difference_json(const Column& old, const Column& fresh);

}  // namespace opdiff
