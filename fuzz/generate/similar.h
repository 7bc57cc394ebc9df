#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// Cases with the features of `spec`, but with other sizes, lists and values. They depend on nothing
// but `spec`, and a longer list begins with a shorter one. Some are not valid: build them to see.
std::vector<Spec> similar_cases(const Spec& spec, size_t count);

// Cases of one stage of `spec` without its optional keys, in the spec's type. They are the same for
// all specs that have such a stage and type.
std::vector<Spec> plain_cases(const Spec& spec, size_t stage, size_t count);

}  // namespace opdiff
