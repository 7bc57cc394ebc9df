#pragma once

#include "harness/api/options.h"
#include "targets/case.h"
#include "targets/platform/files.h"

namespace opdiff::api {

// Whether the user chose any inputs, shapes, calls or signature.
bool has_choices(const CallOptions& options);

// A model file, or a folder in ONNX's test layout, as a case for the reference and for a target.
// A folder brings its own calls, unless the user chose some.
Case case_of_model(const Path& path, const CallOptions& options);

}  // namespace opdiff::api
