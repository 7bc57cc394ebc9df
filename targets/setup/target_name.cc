#include "targets/setup/target_name.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/setup/configuration.h"

namespace opdiff {
namespace {

// An NPU's first inference compiles the model, which can take 12 seconds.
constexpr Seconds kBoardTimeout{60};
constexpr int kMostThreads = 1024;

// A version or package becomes part of a folder's name, and of an argument to pip.
void require_plain(std::string_view what, std::string_view text) {
  const auto alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto plain = [&](char c) {
    return alphanumeric(c) || contains(std::string_view("._+-"), c);
  };
  OPDIFF_REQUIRE(!text.empty() && alphanumeric(text[0]) && std::ranges::all_of(text, plain),
                 "the {} must be letters, digits and . _ + -, but is '{}'", what, text);
}

TextMap settings_in(std::string_view text) {
  TextMap settings;
  for (const std::string& setting : split(text, ',')) {
    const size_t equals = setting.find('=');
    OPDIFF_REQUIRE(equals != std::string::npos && equals + 1 < setting.size(),
                   "an option must be key=value, but is '{}'", setting);
    const std::string key = setting.substr(0, equals);
    OPDIFF_REQUIRE(settings.emplace(key, setting.substr(equals + 1)).second, "{} is given twice",
                   key);
  }
  return settings;
}

void check_option(const TargetName& target, const std::string& key, const std::string& value) {
  // An option named a.KEY stands for all that begin with "a.".
  const size_t dot = key.find('.');
  const auto known =
      target.backend->options.find(dot == std::string::npos ? key : key.substr(0, dot) + ".KEY");
  if (known == target.backend->options.end()) {
    Strings keys;
    for (const auto& option : target.backend->options) keys.push_back(option.first);
    fail("there is no option '{}'; the options are: {}", key, join(keys, ", "));
  }
  const Strings& values = known->second.values;
  OPDIFF_REQUIRE(values.empty() || contains(values, value), "{} must be one of {}, but is '{}'",
                 key, join(values, ", "), value);
  if (key == "package") require_plain(key, value);
  if (key == "threads") {
    const int64_t threads = within(key, [&] { return parse_int(value); });
    OPDIFF_REQUIRE(threads >= 1 && threads <= kMostThreads,
                   "threads must be from 1 to {}, but is {}", kMostThreads, value);
  }
  const std::string owner = key.substr(0, dot);
  OPDIFF_REQUIRE(target.options.contains(owner) || !target.backend->options.contains(owner),
                 "{} needs {}=...", key, owner);
}

// Fills in what the target does not have yet. `may_be_named` allows a name from opdiff.toml.
void resolve(TargetName& target, std::string_view text, bool may_be_named) {
  // A set of rules has a colon in its name, and its options follow a comma.
  const bool names_rules = text.starts_with("rules:") && text.find('=') >= text.find(',');
  const std::string_view head = text.substr(0, text.find(names_rules ? ',' : ':'));
  const std::string_view name = head.substr(0, head.find('@'));
  if (name != head && target.version.empty()) {
    target.version = head.substr(name.size() + 1);
    require_plain("version", target.version);
  }
  target.options.merge(settings_in(text.substr(std::min(head.size() + 1, text.size()))));
  if (is_one_of(name, {"recipe", "rules"})) {
    OPDIFF_REQUIRE(target.options.contains("file"),
                   "it needs file=..., a TOML file; `opdiff targets` lists those that opdiff has");
    target.backend = &backend_in_file(
        target.option("file"), name == "rules" ? Backend::Kind::kRules : Backend::Kind::kRecipe);
    return;
  }
  const auto backends = all_backends();
  if (may_be_named && std::ranges::find(backends, name, &Backend::name) == backends.end()) {
    auto all = named_targets();
    if (const auto named = all.find(name); named != all.end()) {
      target.place = named->second.place;
      target.timeout = named->second.timeout;
      target.options.merge(named->second.options);
      return resolve(target, named->second.target, false);
    }
  }
  target.backend = &backend_named(name);
}

// Paths are made absolute, since a recipe's stages and a finding's script run in other folders. A
// bare word is left alone: it names a library or module for the backend to look up.
void make_paths_absolute(TargetName& target) {
  for (auto& [key, value] : target.options) {
    const auto option = target.backend->options.find(key);
    std::error_code ignored;
    if (option != target.backend->options.end() && option->second.is_path &&
        (contains(value, '/') || value.ends_with(".py")) && std::filesystem::exists(value, ignored))
      value = std::filesystem::absolute(value).string();
  }
}

void complete(TargetName& target) {
  const Backend& backend = *target.backend;
  for (const auto& [key, value] : target.options) check_option(target, key, value);
  if (!target.place.is_remote()) make_paths_absolute(target);
  target.options.insert(backend.default_options.begin(), backend.default_options.end());
  for (const auto& [key, option] : backend.options) {
    OPDIFF_REQUIRE(!option.required || target.options.contains(key), "it needs {}=..., {}", key,
                   option.help);
  }
  OPDIFF_REQUIRE(target.version.empty() || !backend.package.empty(),
                 "opdiff does not install it, so it goes with no version");
  if (target.place.is_remote() && backend.kind == Backend::Kind::kPython)
    target.options.emplace("python", "python3");
  OPDIFF_REQUIRE(!target.options.contains("python") ||
                     (target.version.empty() && !target.options.contains("package")),
                 "python= uses what is installed there, so it goes with no version or package");
  if (!target.timeout) target.timeout = backend.timeout;
  if (!target.timeout && target.place.is_remote()) target.timeout = kBoardTimeout;
  target.place.environment.merge(TextMap(backend.environment));
}

}  // namespace

TargetName TargetName::parse(std::string_view text) {
  TargetName target{std::string(text)};
  within(fmt::format("target {}", text), [&] {
    resolve(target, text, true);
    complete(target);
  });
  return target;
}

std::string TargetName::option(std::string_view key) const {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

TextMap TargetName::adaptor_options() const {
  TextMap result = options;
  result.erase("python");
  result.erase("package");
  result.insert(backend->fixed_options.begin(), backend->fixed_options.end());
  return result;
}

Format TargetName::format() const {
  return option("format") == "tflite" ? Format::kTflite : backend->formats.front();
}

std::optional<ElementType> TargetName::quantized_type() const {
  return type_named(option("precision"));
}

std::string_view name_of(Basis basis) {
  constexpr std::array<std::string_view, 3> kNames{"measured", "statistical", "predicted"};
  return kNames.at(static_cast<size_t>(basis));
}

Basis TargetName::basis() const {
  if (backend->kind == Backend::Kind::kRules) return Basis::kPredicted;
  return declared_precision().quantized ? Basis::kStatistical : Basis::kMeasured;
}

Precision TargetName::declared_precision() const {
  // TFLite's integer operators have bounds of their own.
  if (quantized_type() && format() == Format::kTflite) return {};
  const auto type = [&](std::string_view key) -> std::optional<ElementType> {
    const std::string name = option(key);
    if (name.empty()) return std::nullopt;
    if (name == "f32") return ElementType::kFloat32;
    return name == "bf16" ? ElementType::kBfloat16 : ElementType::kFloat16;
  };
  Precision precision{type("precision"), type("accumulator"),
                      type(options.contains("activation") ? "activation" : "precision")};
  precision.quantized = quantized_type();
  return precision;
}

}  // namespace opdiff
