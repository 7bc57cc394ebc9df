#pragma once

#include <toml++/toml.h>

#include "targets/setup/backend.h"

namespace opdiff {

// A table that a user may have written. Errors name the key and its line.
class TomlTable {
 public:
  static TomlTable parse(std::string_view text);

  [[nodiscard]] bool has(std::string_view key) const { return table_->contains(key); }
  // Throws for any other key, which would be a misspelt one.
  void allow_only(const std::vector<std::string_view>& keys) const;
  void require_version(std::string_view key, int64_t newest) const;

  // Each is empty, 0 or false if the key is absent.
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] int64_t integer(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] Strings texts(std::string_view key) const;  // a list, or one alone
  [[nodiscard]] TextMap words(std::string_view key) const;  // a table of texts
  [[nodiscard]] TomlTable table(std::string_view key) const;
  // In a list of tables, a text stands for the table {bare_key = text}.
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key,
                                              std::string_view bare_key = "") const;

  [[nodiscard]] std::string required_text(std::string_view key) const;
  [[nodiscard]] Strings keys() const;
  // "line 3: KEY WHY"
  [[nodiscard]] std::string remark(std::string_view key, std::string_view why) const;
  [[noreturn]] void reject(std::string_view key, std::string_view why) const;

 private:
  explicit TomlTable(std::shared_ptr<const toml::table> table) : table_(std::move(table)) {}
  [[nodiscard]] std::string text_of(const toml::node& node, std::string_view key) const;

  std::shared_ptr<const toml::table> table_;
};

}  // namespace opdiff
