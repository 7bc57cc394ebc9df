#pragma once

#include "harness/api/options.h"
#include "harness/report/golden_views.h"
#include "harness/report/run_views.h"

namespace opdiff::api {

struct GoldenOptions : JudgingOptions, CallOptions {
  std::optional<std::string> catalogue;  // a folder; empty: opdiff's own catalogue
  Strings only;                          // shell patterns for the entries' names

  Strings ops;  // for golden_list: words of --op

  // For golden_add.
  std::string source;  // a case line, a finding's or a test's folder, or a model file
  std::string name;

  // For golden_export, which writes to `folder`.
  Strings forms;  // of layout, npy, raw and c; empty: all
  bool layers = false;
  std::optional<size_t> header_case_bytes;  // empty: a usual limit, for case lines only
};

// The chosen entries. With a target, only those that golden_judge would give it.
GoldenList golden_list(const GoldenOptions& options);
// Recomputes the digests, and compares them with the stored ones.
GoldenChanges golden_verify(const GoldenOptions& options);
// Judges each target on the entries that are in its format.
RunReport golden_judge(const GoldenOptions& options, const Callbacks& callbacks = {});
// Recomputes the digests, and stores them.
GoldenChanges golden_regenerate(const GoldenOptions& options);
GoldenAddition golden_add(const GoldenOptions& options);
GoldenExport golden_export(const GoldenOptions& options);

}  // namespace opdiff::api
