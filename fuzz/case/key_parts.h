#pragma once

#include "fuzz/case/keys.h"

// What the tables of keys are written with.
namespace opdiff::key_parts {

using Keys = std::vector<Key>;
using Words = std::vector<std::string_view>;

inline Key size(std::string_view name) { return {name, ValueKind::kInt, KeyRole::kSize, {}, "1"}; }

inline Key flag(std::string_view name, KeyRole role, std::string_view label = {}) {
  return {name, ValueKind::kFlag, role, {}, {}, label};
}

// The first choice is the default.
inline Key word(std::string_view name, KeyRole role, const Words& choices,
                std::string_view alias = {}) {
  return {name, ValueKind::kWord, role, choices, choices[0], {}, alias};
}

inline Key labelled(std::string_view label, Key key) {
  key.label = label;
  return key;
}

inline StageKind on_tensor(std::string_view name, std::string_view family, Keys keys) {
  keys.insert(keys.begin(), {"shape", ValueKind::kInts, KeyRole::kSize});
  return {name, family, std::move(keys)};
}

std::vector<StageKind> tflite_stage_kinds();

}  // namespace opdiff::key_parts
