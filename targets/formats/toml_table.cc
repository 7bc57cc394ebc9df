#include "targets/formats/toml_table.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

TomlTable TomlTable::parse(std::string_view text) {
  try {
    return TomlTable(std::make_shared<const toml::table>(toml::parse(text)));
  } catch (const toml::parse_error& error) {
    fail("line {}: {}", error.source().begin.line, error.description());
  }
}

void TomlTable::allow_only(const std::vector<std::string_view>& keys) const {
  for (const std::string& key : this->keys()) {
    if (!contains(keys, key)) reject(key, "is no key here; the keys are: " + join(keys, ", "));
  }
}

void TomlTable::require_version(std::string_view key, int64_t newest) const {
  if (has(key) && (integer(key) < 1 || integer(key) > newest))
    reject(key, fmt::format("is {}, but this opdiff reads up to {}", integer(key), newest));
}

std::string TomlTable::text(std::string_view key) const {
  return has(key) ? text_of(*table_->get(key), key) : "";
}

int64_t TomlTable::integer(std::string_view key) const {
  if (has(key) && !table_->get(key)->is_integer()) reject(key, "must be a whole number");
  return (*table_)[key].value_or(int64_t{0});
}

bool TomlTable::flag(std::string_view key) const {
  if (has(key) && !table_->get(key)->is_boolean()) reject(key, "must be true or false");
  return (*table_)[key].value_or(false);
}

Strings TomlTable::texts(std::string_view key) const {
  const toml::array* list = (*table_)[key].as_array();
  if (!list) return has(key) ? Strings{text(key)} : Strings{};
  Strings texts;
  for (const toml::node& entry : *list) texts.push_back(text_of(entry, key));
  return texts;
}

TextMap TomlTable::words(std::string_view key) const {
  const TomlTable inner = table(key);
  TextMap words;
  for (const std::string& name : inner.keys()) words.emplace(name, inner.text(name));
  return words;
}

TomlTable TomlTable::table(std::string_view key) const {
  if (!has(key)) return TomlTable(std::make_shared<const toml::table>());
  if (!table_->get(key)->is_table()) reject(key, "must be a table");
  return TomlTable({table_, table_->get(key)->as_table()});
}

std::vector<TomlTable> TomlTable::tables(std::string_view key, std::string_view bare_key) const {
  std::vector<TomlTable> tables;
  if (!has(key)) return tables;
  if (!table_->get(key)->is_array()) reject(key, "must be a list");
  for (const toml::node& entry : *table_->get(key)->as_array()) {
    if (entry.is_table()) {
      tables.push_back(TomlTable({table_, entry.as_table()}));
    } else {
      if (bare_key.empty()) reject(key, "must be a list of tables");
      tables.push_back(TomlTable(
          std::make_shared<const toml::table>(toml::table{{bare_key, text_of(entry, key)}})));
    }
  }
  return tables;
}

std::string TomlTable::required_text(std::string_view key) const {
  if (text(key).empty()) reject(key, "is required");
  return text(key);
}

Strings TomlTable::keys() const {
  Strings keys;
  for (const auto& entry : *table_) keys.emplace_back(entry.first.str());
  return keys;
}

std::string TomlTable::remark(std::string_view key, std::string_view why) const {
  const toml::node& node = has(key) ? *table_->get(key) : *table_;
  return fmt::format("line {}: {} {}", node.source().begin.line, key, why);
}

void TomlTable::reject(std::string_view key, std::string_view why) const {
  fail("{}", remark(key, why));
}

// Users leave the quotes off a port or a switch.
std::string TomlTable::text_of(const toml::node& node, std::string_view key) const {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
  if (!node.is_string()) reject(key, "must be text in quotes");
  if (contains(node.as_string()->get(), '\0')) reject(key, "must not hold a zero byte");
  return node.as_string()->get();
}

}  // namespace opdiff
