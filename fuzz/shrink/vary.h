#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// Other values for what is left in a shrunk spec, to learn which of them a fault needs.
// Some are not valid: build them to see.
std::vector<Spec> variations(const Spec& spec);
// Those among them that change a size or a list, and no choice.
std::vector<Spec> size_variations(const Spec& spec);
// With each size that is not 0 moved into that range.
Spec with_sizes_within(const Spec& spec, int64_t least, int64_t most);
// Each has one flag or choice that the spec lacks, to learn whether that prevents a fault.
std::vector<Spec> additions(const Spec& spec);

// With layers as wide as a small real model's.
Spec with_wide_layers(Spec spec);

// The bound grows with a layer's width. From kWideLayer on, it would excuse float16 weights.
constexpr int64_t kWideLayer = 128;
constexpr int64_t kNarrowLayer = 8;
// With each wide layer cut down to kNarrowLayer units.
Spec with_narrow_layers(Spec spec);

}  // namespace opdiff
