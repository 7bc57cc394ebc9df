#pragma once

#include "reference_ops/numerics/error_model.h"
#include "targets/remote/place.h"

namespace opdiff {

// Histories and baselines follow a target through its releases, so they name it without a version.
inline std::string without_version(const std::string& text) {
  return text.substr(0, text.find_first_of("@:")) +
         text.substr(std::min(text.find(':'), text.size()));
}

// What a target's verdicts rest on: proven bounds, a simulated quantised reference, or documented
// limits without any backend.
enum class Basis { kMeasured, kStatistical, kPredicted };
std::string_view name_of(Basis basis);

// NAME[@VERSION][:key=value,...], checked. NAME may be one from opdiff.toml.
struct TargetName {
  static TargetName parse(std::string_view text);

  std::string text;
  const Backend* backend = nullptr;
  std::string version{};  // empty: the pinned one
  TextMap options{};
  Place place{};
  std::optional<Seconds> timeout{};  // if it needs longer than most

  // Empty if not given.
  [[nodiscard]] std::string option(std::string_view key) const;
  // The options for the adaptor, which leave out those that only choose the environment.
  [[nodiscard]] TextMap adaptor_options() const;
  // The type that precision=int8 or precision=int16 names.
  [[nodiscard]] std::optional<ElementType> quantized_type() const;
  [[nodiscard]] Precision declared_precision() const;
  // The format in which the target gets generated cases.
  [[nodiscard]] Format format() const;
  [[nodiscard]] Basis basis() const;
};

}  // namespace opdiff
