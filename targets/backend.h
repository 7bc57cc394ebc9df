#pragma once

#include <map>
#include <span>

#include "reference_ops/core/graph.h"

namespace opdiff {

struct BackendOption {
  std::string help;
  Strings values{};  // empty: any text
  bool required = false;
  bool common = true;  // every backend has it
};

// One folder of targets/backends/.
struct Backend {
  std::string name;
  std::string summary;
  std::string package;  // the maker's wheel
  std::string version;  // unless the user names another
  Strings requirements;
  // Releases before this one were built for NumPy 1.
  std::string numpy_2_since;
  // The option that makes it compute in the model's own precision, if it has one.
  std::string precision_cure;
  std::map<std::string, BackendOption, std::less<>> options;
  std::string adaptor;            // Python source
  std::vector<Format> formats{};  // the first unless the user names another
  std::map<std::string, std::string, std::less<>>
      fixed_options{};             // for an adaptor that backends share
  std::string import_name{};       // of the wheel's module
  bool prints_its_errors = false;  // its exceptions do not say what is wrong
  std::map<std::string, std::string, std::less<>> default_options{};
};

std::span<const Backend> all_backends();
const Backend& backend_named(std::string_view name);

}  // namespace opdiff
