#include "targets/formats/model_file.h"

#include "reference_ops/core/text.h"
#include "targets/formats/limits.h"
#include "targets/formats/model_source.h"
#include "targets/formats/onnx/model.h"
#include "targets/formats/tflite/model.h"
#include "targets/platform/mapped_file.h"
#include "targets/platform/notes.h"

namespace opdiff {

namespace {

bool is_tflite_file(const Path& path, std::string_view bytes) {
  return has_tflite_identifier(bytes) || lower_case(path.extension().string()) == ".tflite";
}

void note_other_signatures(const Path& path, const std::string& bytes) {
  const std::vector<TfliteSignature> all = tflite_signatures(bytes);
  Strings others;
  for (const TfliteSignature& signature : all) {
    if (signature.subgraph != 0) others.push_back(signature.name);
  }
  if (others.empty()) return;
  notify("Note: only the first signature of {} is used, and not: {}", path.string(),
         join(others, ", "));
}

}  // namespace

Case read_model_file(const Path& path, const ModelReading& reading) {
  const MappedFile file(path);
  return within(path.string(), [&] {
    const bool is_tflite = is_tflite_file(path, file.bytes());
    const std::string bytes(is_tflite ? file.bytes() : "");
    OPDIFF_REQUIRE(is_tflite || reading.signature.empty(), "an ONNX model has no signatures");
    Case test = is_tflite ? read_tflite(bytes, subgraph_of_signature(bytes, reading.signature))
                          : read_onnx(file.bytes(), path, reading.is_for_target);
    if (is_tflite && reading.signature.empty()) note_other_signatures(path, bytes);
    check_limits(test.graph);
    return test;
  });
}

std::unique_ptr<ModelSource> open_model(const Path& path) {
  std::string bytes = read_file(path);
  return within(path.string(), [&] {
    auto source = is_tflite_file(path, bytes) ? open_tflite(std::move(bytes))
                                              : open_onnx(std::move(bytes), path);
    check_limits(source->graph());
    return source;
  });
}

std::string model_of(const Case& test) {
  if (!test.model_bytes.empty()) return test.model_bytes;
  return test.graph.format == Format::kOnnx ? write_onnx(test.graph) : write_tflite(test.graph);
}

std::string model_file_name(Format format) { return fmt::format("model.{}", name_of(format)); }

std::optional<Path> model_in(const Path& folder) {
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    std::error_code too_long_for_a_path;
    if (std::filesystem::exists(folder / model_file_name(format), too_long_for_a_path))
      return folder / model_file_name(format);
  }
  return std::nullopt;
}

}  // namespace opdiff
