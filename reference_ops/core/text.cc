#include "reference_ops/core/text.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

template <class Number>
Number parse_number(std::string_view text, std::string_view kind) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  OPDIFF_REQUIRE(error == std::errc() && end == text.data() + text.size(), "'{}' is not {}", text,
                 kind);
  return number;
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  if (!text.empty()) boost::split(parts, text, [&](char c) { return c == separator; });
  return parts;
}

std::string lower_case(std::string_view text) { return boost::to_lower_copy(std::string(text)); }

std::string trimmed(std::string_view text) { return boost::trim_copy(std::string(text)); }

int64_t parse_int(std::string_view text) { return parse_number<int64_t>(text, "a 64-bit integer"); }
float parse_float(std::string_view text) { return parse_number<float>(text, "a float32 number"); }

}  // namespace opdiff
