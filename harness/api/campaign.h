#pragma once

#include "harness/api/options.h"
#include "harness/report/run_views.h"

namespace opdiff::api {

struct TestOptions : JudgingOptions {
  Strings ops;
  Strings types;
  bool realistic = false;
  std::optional<int64_t> cases;
  std::optional<std::string> time;  // for each target; 30s if neither this nor `cases` is given
  uint64_t seed = 0;
  std::string shard = "1/1";
};
// Runs a campaign of generated cases on each target. If it is cancelled, it returns what it has.
RunReport test(const TestOptions& options, const Callbacks& callbacks = {});

struct RunOptions : JudgingOptions, CallOptions {
  Strings cases;  // case lines, folders in ONNX's test layout, or model files
};
// Judges each target on the given cases.
RunReport run(const RunOptions& options, const Callbacks& callbacks = {});

}  // namespace opdiff::api
