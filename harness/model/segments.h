#pragma once

#include "harness/model/values.h"

// Divides a model into segments, each of which is short enough for the reference to bound.
namespace opdiff {

// Whether the node is left out of segments: the reference lacks it, or it is judged step by step.
bool is_outside_segments(const Node& node, int opset);

// The last node of each segment, in order. Their results are the taps: the values that the target
// is asked for. A segment holds the nodes between taps, with at most one product of matrices in a
// row. Taps lie at the ends of what optimisers fuse, so that asking for them changes little.
Ints segment_ends(const Values& values);

// The nodes of the segment that ends at `end`. `taps` has the values at which segments begin.
Ints segment_nodes(int64_t end, const Values& taps);

// The type and shape of each value that can be inferred from those in `known`. Values that follow
// from shapes, or that decide one, have their elements, and all others are placeholders.
NamedTensors inferred_values(const Values& known);

}  // namespace opdiff
