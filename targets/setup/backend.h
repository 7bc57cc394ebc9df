#pragma once

#include <map>
#include <span>

#include "targets/target.h"

namespace opdiff {

using TextMap = std::map<std::string, std::string, std::less<>>;

struct BackendOption {
  std::string help;
  Strings values{};  // empty: any text
  bool required = false;
  bool common = true;    // every backend of its kind has it
  bool is_path = false;  // it may name a file, which must be found from any working folder
};

// One TOML file of targets/backends/, or a user's recipe or rules.
struct Backend {
  enum class Kind { kPython, kNative, kRecipe, kRules };

  std::string name;
  Kind kind = Kind::kPython;
  std::string summary{};
  std::string package{};  // the maker's wheel, if there is one
  std::string version{};  // unless the user names another
  // In these, {version} stands for the release in use, and {patch} for its last number.
  Strings requirements{};
  // Releases before this one were built for NumPy 1.
  std::string numpy_2_since{};
  // The option that makes it compute in the model's own precision, if it has one.
  std::string precision_cure{};
  std::map<std::string, BackendOption, std::less<>> options{};
  TextMap default_options{};
  TextMap fixed_options{};           // for an adaptor that backends share
  std::vector<Format> formats{};     // the first unless the user names another
  std::vector<ElementType> types{};  // of a campaign's cases; empty: any
  int opset = 0;                     // of a campaign's cases; 0: any
  std::optional<Seconds> timeout{};
  bool is_slow = false;            // it takes long to compile each model
  std::string import_name{};       // of the wheel's module
  bool prints_its_errors = false;  // the cause is on stderr, and not in its exceptions
  // Regular expressions that pick the cause out of its error messages. Everything up to the end of
  // the last prefix is dropped, and so is any noise. Changing them can change the ids of findings.
  Strings error_prefixes{};
  Strings error_noise{};
  // Options as key=value that may avoid a fault, the mildest first. `check` tries them.
  Strings cures{};
  // Like `requirements`, but installed without their dependencies.
  Strings bare_requirements{};
  // Dependencies that are uninstalled since they send telemetry, by the names of their modules.
  Strings removed_packages{};
  // What opdiff has been tested with in its place. Empty if it was tested with the real backend.
  std::string stand_in{};
  TextMap environment{};  // for its programs, unless the user's target sets the same
  std::string folder{};   // of its embedded files
  std::string text{};     // of the TOML file
};

std::span<const Backend> all_backends();
const Backend& backend_named(std::string_view name);
// Reads a user's recipe or rules. The result lives as long as the program.
const Backend& backend_in_file(const std::string& path, Backend::Kind kind);

}  // namespace opdiff
