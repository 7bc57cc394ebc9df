#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opdiff {

// A command's result, ready to print. Each kind of result has a function view_of that makes one.
struct View {
  std::string text;  // for people
  std::string json;
  std::string conclusion{};  // a last line that goes with either; it may be empty
};

// What --json prints in place of a result.
std::string error_json(const std::string& message);

std::string counted(int64_t count, std::string_view noun);  // "1 case", "2 cases"

// "a, b and c"
std::string list_text(std::vector<std::string> items);
// The ONNX operators of the default campaign, as such a list.
std::string core_operators_text();

// Replaces control characters with spaces, since models and backends supply some of the text.
std::string printable(std::string text);
// The same, followed by a line break.
std::string printable_line(std::string text);

// The first line about a finding, and each of the indented lines below it.
std::string finding_line(std::string_view outcome, std::string_view operators,
                         std::string_view cause);
std::string detail_line(std::string text);

}  // namespace opdiff
