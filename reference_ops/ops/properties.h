#pragma once

#include "reference_ops/core/graph.h"

// What checking a user's model has to know about standard operators beyond their definitions. The
// reference does not compute most of these.
namespace opdiff {

enum class OpProperty {
  kReadsOnlyShape,        // its result follows from the shape of its input
  kRearrangesAxes,        // reshapes or transposes, so optimisers fuse nodes across it
  kFusesIntoProduct,      // optimisers merge it into the Conv or MatMul that reads it
  kScales,                // it multiplies or divides
  kSelectsByValue,        // the values of its inputs decide the shape of its result
  kQuantizes,             // converts to or from quantised integers, or computes on them
  kHoldsData,             // its attributes hold the model's data, and not only settings
  kConditional,           // runs one of two subgraphs
  kRecurrentLoop,         // exporters write a recurrent layer as this loop, so it is tested as one
  kNamesVariable,         // gives the handle of a resource variable, which its attributes name
  kInitializesVariables,  // runs the subgraph that gives resource variables their first values
};

bool has_property(const Node& node, OpProperty property);

}  // namespace opdiff
