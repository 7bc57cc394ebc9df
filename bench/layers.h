#pragma once

#include "bench/contrast.h"

namespace opdiff {

struct SlowerLayer {
  std::string name;
  double old_seconds;
  double new_seconds;  // as it would be on the old run's machine, if there is a control
  double share;        // of the time that the whole model has gained, up to 1
};

// The layers that each account for a quarter or more of a model's slowdown, the largest first.
// `median` is the whole model's ratio, and there are none unless that is worse.
std::vector<SlowerLayer> slower_layers(const Measurement& before, const Measurement& after,
                                       const Ratio& median);

}  // namespace opdiff
