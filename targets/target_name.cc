#include "targets/target_name.h"

#include <algorithm>
#include <cctype>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// A version or package becomes part of a folder's name, and of an argument to pip.
void require_plain(std::string_view what, std::string_view text) {
  const auto alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto plain = [&](char c) {
    return alphanumeric(c) || contains(std::string_view("._+-"), c);
  };
  OPDIFF_REQUIRE(!text.empty() && alphanumeric(text[0]) && std::ranges::all_of(text, plain),
                 "the {} must be letters, digits and . _ + -, but is '{}'", what, text);
}

void add_option(TargetName& target, const std::string& setting) {
  const size_t equals = setting.find('=');
  OPDIFF_REQUIRE(equals != std::string::npos && equals + 1 < setting.size(),
                 "an option must be key=value, but is '{}'", setting);
  const std::string key = setting.substr(0, equals);
  const std::string value = setting.substr(equals + 1);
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
  OPDIFF_REQUIRE(target.options.emplace(key, value).second, "{} is given twice", key);
}

}  // namespace

TargetName TargetName::parse(std::string_view text) {
  const std::string_view head = text.substr(0, text.find(':'));
  const size_t at = head.find('@');
  TargetName target{std::string(text), &backend_named(head.substr(0, at))};
  within(fmt::format("target {}", text), [&] {
    if (at != std::string_view::npos) {
      target.version = head.substr(at + 1);
      require_plain("version", target.version);
    }
    for (const std::string& setting :
         split(text.substr(std::min(head.size() + 1, text.size())), ',')) {
      add_option(target, setting);
    }
    const Options& defaults = target.backend->default_options;
    target.options.insert(defaults.begin(), defaults.end());
    for (const auto& [key, option] : target.backend->options) {
      OPDIFF_REQUIRE(!option.required || target.options.contains(key), "it needs {}=..., {}", key,
                     option.help);
    }
    for (const auto& given : target.options) {
      const std::string owner = given.first.substr(0, given.first.find('.'));
      OPDIFF_REQUIRE(target.options.contains(owner), "{} needs {}=...", given.first, owner);
    }
    OPDIFF_REQUIRE(!target.options.contains("python") ||
                       (target.version.empty() && !target.options.contains("package")),
                   "python= uses what is installed there, so it goes with no version or package");
  });
  return target;
}

std::string TargetName::option(std::string_view key) const {
  const auto found = options.find(key);
  return found == options.end() ? "" : found->second;
}

TargetName::Options TargetName::adaptor_options() const {
  Options result = options;
  result.erase("python");
  result.erase("package");
  result.insert(backend->fixed_options.begin(), backend->fixed_options.end());
  return result;
}

Format TargetName::format() const {
  return option("format") == "tflite" ? Format::kTflite : backend->formats.front();
}

Precision TargetName::declared_precision() const {
  const auto type = [&](std::string_view key) -> std::optional<ElementType> {
    const std::string name = option(key);
    if (name.empty()) return std::nullopt;
    if (name == "f32") return ElementType::kFloat32;
    return name == "f16" ? ElementType::kFloat16 : ElementType::kBfloat16;
  };
  return {type("precision"), type("accumulator"),
          type(options.contains("activation") ? "activation" : "precision")};
}

}  // namespace opdiff
