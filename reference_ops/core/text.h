#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opdiff {

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += fmt::format("{}{}", before, item);
    before = separator;
  }
  return text;
}

// The parts of the text between separators. Empty text has no parts.
std::vector<std::string> split(std::string_view text, char separator);
std::string lower_case(std::string_view text);
std::string trimmed(std::string_view text);

// Each throws unless the whole text is one such number.
int64_t parse_int(std::string_view text);
float parse_float(std::string_view text);

}  // namespace opdiff
