#pragma once

#include "targets/target.h"

namespace opdiff {

// One fresh process of a backend, with one model in it. Times are taken inside that process.
// Each function throws a Failure if the backend gives no result.
class Stopwatch {
 public:
  struct Opening {
    Seconds load;
    Seconds first_call;
  };

  virtual ~Stopwatch() = default;

  // Starts the process. Throws an Error if the backend cannot start.
  virtual std::string version() = 0;
  // Loads the model, and makes the case's first call.
  virtual Opening open(const Case& test) = 0;
  // Makes that call again for about this long, on this core. It gives the seconds of each.
  virtual std::vector<double> repeat(Seconds duration, int core) = 0;
  // The most resident memory since the load began, above what the process had then.
  virtual int64_t peak_bytes() = 0;
};

}  // namespace opdiff
