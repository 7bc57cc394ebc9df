#pragma once

#include "reference_ops/interpreter/graph_bounds.h"

namespace opdiff {

// A bound must allow each element of a long sum its worst error, which is hundreds of times its
// typical one. So a wide layer can have float16 weights and still lie within its bounds. This
// tests each float output as a whole. If its RMS error is larger than rounding explains, its bound
// is narrowed so that the worst elements lie outside it. Otherwise the bound stays as it is.
void narrow_by_rms_error(Bounds& bounds, const Tensors& observed, const Graph& graph,
                         const NamedTensors& inputs, const Precision& precision,
                         const Readings& readings);

}  // namespace opdiff
