#pragma once

#include "fuzz/case/build.h"
#include "golden/entries.h"

// Frozen: a change here needs a new version of digests.txt.
namespace opdiff {

// Of the case's values and of its expected outputs.
Digests digests_of(const BuiltCase& built);
// With those of its outputs under each profile that can compute it, if they depend on one.
Digests all_digests_of(const BuiltCase& built);

// As stores of results tell their cases apart.
int64_t digest_of_line(std::string_view line);

}  // namespace opdiff
