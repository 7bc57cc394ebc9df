#pragma once

#include "harness/api/model.h"
#include "harness/report/bisect_views.h"

namespace opdiff::api {

struct BisectOptions : ModelOptions {
  std::string test_case;  // a case line, a finding's folder, a test's folder or a model file
  std::string good;       // either of the two releases may be the newer
  std::string bad;
  bool any_failure = false;  // every failure is bad, and not only the bad release's own

  std::string metric;  // a figure of `bench`; empty: look for a fault
  std::string threshold = "5%";
  std::string comparison_time = "16s";
  int threads = 1;
};

// Finds the release of the first target in which the case broke or was mended. Throws if the good
// and the bad release are not what they are said to be.
Bisection bisect(const BisectOptions& options, const Callbacks& callbacks = {});

}  // namespace opdiff::api
