#pragma once

#include <type_traits>

#include "fuzz/case/keys.h"

// What the tables of keys are written with.
namespace opdiff::key_parts {

using enum ValueKind;
using enum KeyRole;

// A copy of the key with one more property.
template <class Value>
Key with(Value Key::*property, std::type_identity_t<Value> value, Key key) {
  key.*property = std::move(value);
  return key;
}

inline Key size(std::string_view name) { return {name, kInt, kSize, {}, "1"}; }

inline Key flag(std::string_view name, KeyRole role, std::string_view label = {}) {
  return {name, kFlag, role, {}, {}, label};
}

// The first choice is the default.
inline Key word(std::string_view name, KeyRole role, const Words& choices,
                std::string_view alias = {}) {
  return {name, kWord, role, choices, std::string(choices[0]), {}, alias};
}

inline Key axis_numbers(Key key) {
  return with(&Key::layout, KeyLayout::kAxisNumbers, std::move(key));
}

// The key `axes`, which says what the entries of each list of layout kPerAxis refer to.
inline Key axis_list(KeyRole role) { return axis_numbers({"axes", kInts, role}); }

inline Key per_axis(std::string_view name, ValueKind kind, Words neutral) {
  return {.name = name,
          .kind = kind,
          .role = kOperand,
          .layout = KeyLayout::kPerAxis,
          .neutral = std::move(neutral)};
}

inline Key labelled(std::string_view label, Key key) {
  return with(&Key::label, label, std::move(key));
}
inline Key required(Key key) { return with(&Key::is_required, true, std::move(key)); }
inline Key no_trait(Key key) { return with(&Key::is_trait, false, std::move(key)); }

// Every case has such a key, so its presence is neither a feature nor a condition.
inline Key always_given(Key key) {
  return with(&Key::is_feature, false, no_trait(required(std::move(key))));
}

inline Key of_input(Key key) {
  return with(&Key::describes_input, true, always_given(std::move(key)));
}

// The keys of a stage whose input is given by `shape`.
Keys on_tensor(Keys own);
// The key of an attribute, with the default, choices and layout that the operator's definition has.
Key attribute_key(std::string_view op_type, std::string_view name, std::string_view alias = {});
// The same for each of its attributes.
Keys attribute_keys(std::string_view op_type);

template <class Infos>
Words names_of(const Infos& infos) {
  Words names;
  for (const auto& entry : infos) names.push_back(entry.name);
  return names;
}

}  // namespace opdiff::key_parts
