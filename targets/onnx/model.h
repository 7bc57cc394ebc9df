#pragma once

#include <optional>

#include "targets/case.h"
#include "targets/files.h"

namespace opdiff {

// A case without calls. Its bytes hold any external data, so they stand alone.
Case read_onnx(std::string_view bytes, const std::optional<Path>& folder = {});

std::string write_onnx(const Graph& graph);

}  // namespace opdiff
