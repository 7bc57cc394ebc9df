#include "fuzz/case/line.h"

#include <cmath>
#include <iterator>
#include <sstream>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kMaxStages = 16;
constexpr size_t kMaxLineLength = 1 << 16;
constexpr std::string_view kJoint = "then";

std::string canonical_entry(const Key& key, const std::string& entry) {
  using enum ValueKind;
  if (key.kind == kInt || key.kind == kInts) return std::to_string(parse_int(entry));
  if (key.kind == kFloat || key.kind == kFloats) {
    const float value = parse_float(entry);
    OPDIFF_REQUIRE(std::isfinite(value), "'{}' is not a finite number", entry);
    return fmt::format("{}", value);
  }
  const std::vector<std::string_view> flags{"0", "1"};
  const auto& choices = key.kind == kFlag ? flags : key.choices;
  for (const std::string_view choice : choices) {
    if (lower_case(choice) == lower_case(entry)) return std::string(choice);
  }
  OPDIFF_REQUIRE(key.name != "v", "this release reads case lines of version 1, not {}", entry);
  fail("it must be one of {}, but is '{}'", join(choices, ", "), entry);
}

std::string canonical_value(const Key& key, const std::string& value) {
  using enum ValueKind;
  if (key.kind != kInts && key.kind != kFloats && key.kind != kWords) {
    return canonical_entry(key, value);
  }
  OPDIFF_REQUIRE(!value.empty() || key.name == "shape", "the list is empty");
  Strings entries = split(value, ',');
  for (std::string& entry : entries) entry = canonical_entry(key, entry);
  return join(entries, ",");
}

void add_setting(Spec& spec, const std::string& word) {
  const size_t equals = word.find('=');
  OPDIFF_REQUIRE(equals != std::string::npos, "expected key=value or '{}', but found '{}'", kJoint,
                 word);
  Stage& stage = spec.stages.back();
  const std::string name = word.substr(0, equals);
  const Key* own = find_key(stage.keys(), name);
  const Key* key = own ? own : find_key(common_keys(), name);
  if (!key) {
    std::vector<std::string_view> names;
    for (const auto keys : {stage.keys(), common_keys()}) {
      for (const Key& known : keys) names.push_back(known.name);
    }
    fail("{} has no key '{}'; its keys are: {}", stage.op, name, join(names, ", "));
  }
  KeyValues& settings = own ? stage : spec.common;
  OPDIFF_REQUIRE(!settings.has(key->name), "{} is given twice", key->name);
  const std::string value =
      within(name, [&] { return canonical_value(*key, word.substr(equals + 1)); });
  if (key->kind != ValueKind::kFlag || value == "1") settings.set(key->name, value);
}

void print_settings(const KeyValues& settings, std::span<const Key> keys, Strings& words) {
  for (const Key& key : keys) {
    if (settings.has(key.name))
      words.push_back(fmt::format("{}={}", key.name, settings.text(key.name)));
  }
}

}  // namespace

Spec parse_line(std::string_view line) {
  OPDIFF_REQUIRE(line.size() <= kMaxLineLength,
                 "a case line has at most {} characters, but this has {}", kMaxLineLength,
                 line.size());
  std::istringstream words{std::string(line)};
  Spec spec;
  bool expects_operator = true;
  for (std::string word; words >> word;) {
    if (expects_operator) {
      OPDIFF_REQUIRE(spec.stages.size() < kMaxStages, "a case has at most {} stages", kMaxStages);
      spec.stages.emplace_back(stage_kind(lower_case(word)).name);
    } else if (word != kJoint) {
      add_setting(spec, word);
    }
    expects_operator = word == kJoint;
  }
  OPDIFF_REQUIRE(!expects_operator, "it ends where an operator should come");
  return spec;
}

std::string to_line(const Spec& spec) {
  Strings words;
  for (const Stage& stage : spec.stages) {
    if (!words.empty()) words.emplace_back(kJoint);
    words.push_back(stage.op);
    print_settings(stage, stage.keys(), words);
  }
  print_settings(spec.common, common_keys(), words);
  return join(words, " ");
}

}  // namespace opdiff
