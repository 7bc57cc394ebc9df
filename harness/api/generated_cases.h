#pragma once

#include "fuzz/generate/generate.h"
#include "targets/setup/target_name.h"

namespace opdiff::api {

// Returns a function from a case's number, counted over all shards, to that case of a campaign on
// this target. Any thread may call it. Throws if the scope leaves no case.
std::function<Spec(int64_t)> campaign_cases(const TargetName& target, uint64_t seed,
                                            const Strings& families, Scope scope);

}  // namespace opdiff::api
