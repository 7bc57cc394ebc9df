#pragma once

#include "fuzz/case/build.h"
#include "golden/entries.h"

// Frozen: a change here needs a new version of digests.txt.
namespace opdiff {

// The digests of the case's input values and of its expected outputs.
Digests digests_of(const BuiltCase& built);
// The same, and also the digest of the outputs under each profile that can compute the case, if
// they depend on the profile.
Digests all_digests_of(const BuiltCase& built);

// The number by which a store of results identifies a case.
int64_t digest_of_line(std::string_view line);

}  // namespace opdiff
