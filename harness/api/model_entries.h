#pragma once

#include "harness/api/given_data_sets.h"
#include "targets/formats/model_source.h"

namespace opdiff::api {

// One graph of a user's model that a caller may run, with the calls to make.
struct ModelEntry {
  std::unique_ptr<ModelSource> source;
  std::string signature;  // empty for the main graph
  std::string scope;      // goes before its nodes' titles; empty if the file has no other graph
  std::vector<NamedTensors> calls;
  Strings generated_inputs;
  bool are_calls_generated = false;  // the user gave no input
  // If the calls come from data sets, `calls` has only the first few.
  std::optional<GivenDataSets> data_sets{};
};

// `path` is a model file, or a folder in ONNX's test layout. There is an entry for each TFLite
// signature, with the main graph first, unless the user names one.
std::vector<ModelEntry> open_entries(const Path& path, const CallOptions& options);

// The file itself, or the one in that folder.
Path model_file_at(const Path& path);

}  // namespace opdiff::api
