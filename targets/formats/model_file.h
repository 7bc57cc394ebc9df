#pragma once

#include "targets/case.h"
#include "targets/platform/files.h"

// Models of either format.
namespace opdiff {

struct ModelReading {
  std::string signature{};    // of a TFLite file; empty: the first
  bool is_for_target = true;  // otherwise an ONNX model may be past 2 GB, and gets no bytes
};

// Reads a model as a case without calls. A file is TFLite if its bytes or its suffix say so.
Case read_model_file(const Path& path, const ModelReading& reading = {});

// The bytes that go to a target.
std::string model_of(const Case& test);

// The model's name in a case's folder: model.onnx or model.tflite.
std::string model_file_name(Format format);
// The path of that file, or nothing if the folder has neither.
std::optional<Path> model_in(const Path& folder);

}  // namespace opdiff
