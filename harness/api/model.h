#pragma once

#include "harness/api/options.h"
#include "harness/report/check/check_results.h"
#include "harness/report/fix_views.h"

namespace opdiff::api {

struct ModelOptions : JudgingOptions, CallOptions {
  ModelOptions() { usual_timeout = "120s"; }

  std::string model;         // a file, or a folder in ONNX's test layout
  std::string host;          // empty: the usual one for the model's format
  std::string time = "10m";  // after this, the rest of the model stays unverified
  Strings
      expect;  // only for check: the source framework's outputs, as NAME=FILE, a .npz or a folder
  bool keep_weights = false;  // only for check
  std::string file;           // only for fix: where the fixed model goes
};

// Finds what fails in a model on each target in turn. It writes a reproducer for each cause, and
// the results that `report` reads.
CheckReports check_targets(const ModelOptions& options, const Callbacks& callbacks = {});
// The same, on the first target alone.
CheckReport check(const ModelOptions& options, const Callbacks& callbacks = {});

// Rewrites the model around what fails, and checks the result.
FixReport fix(const ModelOptions& options, const Callbacks& callbacks = {});

}  // namespace opdiff::api
