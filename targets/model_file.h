#pragma once

#include "targets/case.h"
#include "targets/files.h"

// Models of either format.
namespace opdiff {

// A case without calls. A file is TFLite if its bytes or its suffix say so.
Case read_model_file(const Path& path);

// The bytes that go to a target.
std::string model_of(const Case& test);

// In a case's folder: model.onnx or model.tflite.
std::string model_file_name(Format format);
// Empty if the folder has neither.
std::optional<Path> model_in(const Path& folder);

}  // namespace opdiff
