#pragma once

#include <optional>

#include "targets/case.h"
#include "targets/files.h"

namespace opdiff {

// A case without calls. Its bytes hold any external data, so they stand alone.
Case read_onnx(std::string_view bytes, const std::optional<Path>& folder = {});
Case read_onnx_file(const Path& path);

std::string write_onnx(const Graph& graph);
inline std::string model_of(const Case& test) {
  return test.model_bytes.empty() ? write_onnx(test.graph) : test.model_bytes;
}

}  // namespace opdiff
