#pragma once

#include "reference_ops/bounds/error_model.h"
#include "targets/backend.h"

namespace opdiff {

// NAME[@VERSION][:key=value,...], checked.
struct TargetName {
  using Options = std::map<std::string, std::string, std::less<>>;

  static TargetName parse(std::string_view text);

  std::string text;
  const Backend* backend = nullptr;
  std::string version{};  // empty: the pinned one
  Options options{};

  // `text`, as the history names a target through its releases.
  [[nodiscard]] std::string without_version() const {
    return backend->name + text.substr(std::min(text.find(':'), text.size()));
  }
  // Empty if not given.
  [[nodiscard]] std::string option(std::string_view key) const;
  // Without those that only choose the environment.
  [[nodiscard]] Options adaptor_options() const;
  [[nodiscard]] Precision declared_precision() const;
  // The one in which it gets generated cases.
  [[nodiscard]] Format format() const;
};

}  // namespace opdiff
