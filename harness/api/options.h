#pragma once

#include <functional>
#include <optional>

#include "reference_ops/core/graph.h"

// The functions in harness/api do the work of opdiff's commands. Each takes options and returns a
// result, or throws an Error for bad input. None prints, exits or installs a signal handler.
//
// Progress goes to the Callbacks below. Notes go to the handler in targets/platform/notes.h. To
// cancel, set the flag in targets/platform/interrupt.h from another thread or from a callback.
namespace opdiff {

struct BenchComparison;
struct BenchRun;
struct Results;
struct RunReport;
struct TargetReport;

namespace api {

// How results are judged, and where findings go. Each field is the flag of the same name.
struct JudgingOptions {
  Strings targets;
  std::string folder = "opdiff-out";
  int jobs = 0;         // 0: one for each core
  std::string timeout;  // empty: the longer of the target's own and `usual_timeout`
  std::string usual_timeout = "10s";
  Strings fail_on;
  bool fail_fast = false;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::string profile;  // empty: any
  std::string baseline;
  bool resume = false;
  bool all = false;
  bool features = false;
};

// What a user's model is fed.
struct InputOptions {
  Strings inputs;         // NAME=FILE, or a .npz file
  Strings shapes;         // NAME=LENGTHS, for the inputs that are generated
  std::string signature;  // of a TFLite file
};

// The same, for a model that is called several times.
struct CallOptions : InputOptions {
  std::optional<int> calls;
};

// How a caller follows a long call. Each runs on the calling thread.
struct Callbacks {
  // The options are valid, and backends are about to be installed and started.
  std::function<void()> on_start = [] {};

  // While cases run on a target. For on_finding, the last of the results' findings is new.
  std::function<void(const TargetReport&, const Results&)> on_progress = [](auto&, auto&) {};
  std::function<void(const TargetReport&, const Results&)> on_finding = [](auto&, auto&) {};
  std::function<void()> on_target_done = [] {};
  // All targets are done. This comes before results.json is written, since that may fail.
  std::function<void(const RunReport&)> on_results = [](auto&) {};

  // While a model is checked, with a few words on the present step.
  std::function<void(const std::string&)> on_model_progress = [](auto&) {};

  // One target has been timed.
  std::function<void(const BenchRun&)> on_bench_run = [](auto&) {};
  // Called before the first case of a comparison, and after each.
  std::function<void(const BenchComparison&)> on_comparison = [](auto&) {};
};

}  // namespace api

}  // namespace opdiff
