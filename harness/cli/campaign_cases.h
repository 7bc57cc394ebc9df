#pragma once

#include "fuzz/generate/generate.h"
#include "targets/setup/target_name.h"

namespace opdiff {

// The cases of a campaign on this target, by their number over all shards. It may be called from
// any thread. Throws if the scope leaves no case.
std::function<Spec(int64_t)> campaign_cases(const TargetName& target, uint64_t seed,
                                            const Strings& families, Scope scope);

}  // namespace opdiff
