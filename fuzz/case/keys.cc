#include "fuzz/case/keys.h"

#include <algorithm>

#include "fuzz/case/key_parts.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

using namespace key_parts;

std::span<const Key> common_keys() {
  static const Keys keys{
      word("type", kForm, names_of(all_types())),
      no_trait({"opset", kInt, kForm}),
      labelled("the data", word("values", kForm,
                                {"uniform", "positive", "count", "grid", "sparse", "large",
                                 "special", "small", "negative", "offset", "wide", "nonfinite"})),
      labelled("each parameter", word("params", kForm, {"initializer", "input", "node", "frozen"})),
      with(&Key::is_revealing, true, flag("dynamic", kForm, "a symbolic shape")),
      labelled("the number of repeated calls", size("calls")),
      flag("carry", kForm, "the state of the call before"),
      labelled("the quantisation",
               word("quantization", kForm,
                    {"realistic", "symmetric", "powers", "tight", "wide", "lopsided"})),
      {"io", kWord, kForm, {"float32"}, {}, "the type of inputs and outputs"},
      labelled("the quantised type", word("qdq", kForm, {"int8", "uint8", "int16", "uint16"})),
      flag("int32_bias", kForm, "an int32 bias"),
      no_trait({"seed", kInt, kForm, {}, "0"}),
      no_trait(word("v", kForm, {"1"})),
  };
  return keys;
}

const Key* find_key(std::span<const Key> keys, std::string_view name) {
  const auto found = std::ranges::find_if(keys, [&](const Key& key) {
    return !name.empty() && (key.name == name || key.alias == name);
  });
  return found == keys.end() ? nullptr : &*found;
}

Keys key_parts::on_tensor(Keys own) {
  own.insert(own.begin(), of_input({"shape", kInts, kSize}));
  return own;
}

Key key_parts::attribute_key(std::string_view op_type, std::string_view name,
                             std::string_view alias) {
  const AttributeRule* rule = operator_named(op_type).find_attribute(name);
  if (!rule) throw std::logic_error(fmt::format("{} has no attribute {}", op_type, name));
  if (!rule->choices.empty()) return word(rule->name, kAttribute, rule->choices, alias);
  Key key{.name = rule->name, .kind = kInts, .role = kAttribute, .alias = alias};
  switch (rule->layout) {
    case AttributeLayout::kScalar:
      // A number without a default is a count. An integer with one is a switch.
      if (!rule->default_value) return with(&Key::kind, kInt, key);
      key.implied = attribute_text(*rule->default_value);
      if (std::holds_alternative<float>(*rule->default_value)) return with(&Key::kind, kFloat, key);
      return word(rule->name, kAttribute, key.implied == "0" ? Words{"0", "1"} : Words{"1", "0"},
                  alias);
    case AttributeLayout::kPerAxis:
      return with(&Key::neutral, {"1"}, with(&Key::layout, KeyLayout::kPerAxis, key));
    case AttributeLayout::kPerSpatialAxis:
      return with(&Key::neutral, {"1"}, with(&Key::layout, KeyLayout::kPerSpatialAxis, key));
    case AttributeLayout::kSpatialPairs:
      return with(&Key::neutral, {"0", "0"}, with(&Key::layout, KeyLayout::kPerSpatialAxis, key));
    case AttributeLayout::kList:
      break;
  }
  return key;
}

Keys key_parts::attribute_keys(std::string_view op_type) {
  Keys keys;
  for (const AttributeRule& rule : operator_named(op_type).attributes)
    keys.push_back(attribute_key(op_type, rule.name));
  return keys;
}

}  // namespace opdiff
