#pragma once

#include <optional>

#include "targets/case.h"
#include "targets/platform/files.h"

namespace opdiff {

// Reads a model as a case without calls. External data lies beside `file`. The bytes of a case for
// a target hold that data, so they stand alone; any other case has no bytes, and may be larger.
Case read_onnx(std::string_view bytes, const std::optional<Path>& file = {},
               bool is_for_target = true);
std::string write_onnx(const Graph& graph);
// The lowest that suits the opset.
int ir_version_for(int opset);

}  // namespace opdiff
