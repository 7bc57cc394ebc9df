#pragma once

#include "reference_ops/numerics/error_model.h"
#include "targets/remote/place.h"

namespace opdiff {

// As histories and baselines name a target through its releases.
inline std::string without_version(const std::string& text) {
  return text.substr(0, text.find_first_of("@:")) +
         text.substr(std::min(text.find(':'), text.size()));
}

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
  // Without those that only choose the environment.
  [[nodiscard]] TextMap adaptor_options() const;
  // Of precision=int8 and int16.
  [[nodiscard]] std::optional<ElementType> quantized_type() const;
  [[nodiscard]] Precision declared_precision() const;
  // The one in which it gets generated cases.
  [[nodiscard]] Format format() const;
  // What its verdicts rest on: "measured", "statistical" or "predicted".
  [[nodiscard]] std::string_view basis() const;
};

}  // namespace opdiff
