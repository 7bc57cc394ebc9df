#include "harness/diagnose/signature.h"

#include <cctype>
#include <regex>
#include <set>

#include "fuzz/case/keys.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// std::regex recurses once for each character of a match.
constexpr size_t kLongestMessage = 3000;
constexpr size_t kLongestGist = 120;
// Later words often describe the model, not the fault.
constexpr size_t kWordsInASignature = 12;

// The words that a backend may quote from a case.
const std::set<std::string>& case_words() {
  static const std::set<std::string> words = [] {
    std::set<std::string> all{"float", "double", "half", "bf", "f", "i", "u", "boolean",
                              "s",     "x",      "y",    "w",  "r", "b", "p"};
    for (const TypeInfo& type : all_types()) all.emplace(type.name);
    for (const StageKind& kind : all_stage_kinds()) {
      for (const Key& key : kind.keys) {
        for (const std::string_view choice : key.choices) all.insert(lower_case(choice));
      }
    }
    return all;
  }();
  return words;
}

// Without what stands in brackets or quotes, as backends print shapes, nodes and names there.
std::string outside_brackets(const std::string& line) {
  static const std::regex quoted(R"('[^' ]*'|"[^" ]*"|`[^` ]*`)");
  std::string kept;
  int depth = 0;
  for (const char c : std::regex_replace(line, quoted, " ")) {
    if (c == '(' || c == '[' || c == '{') ++depth;
    kept += depth == 0 ? c : ' ';
    if (c == ')' || c == ']' || c == '}') depth = std::max(depth - 1, 0);
  }
  return kept;
}

struct Innermost {
  std::string source;  // file and line, if the message names any
  std::string text;
};

// Nested errors end with the innermost, and put its source and function in front of it.
Innermost innermost_of(const std::string& message) {
  static const std::regex blanks(R"(\s*\n>?\s*|\s\s+)");
  static const std::regex source(R"([\w.-]+\.(cc|cpp|h|hpp|inl):[0-9]+:?)");
  static const std::regex preamble(
      R"(^.*(was false\. |Status Message: |error: \(-?[0-9]+:[^)]*\) | : [A-Z_]+ : |THROWN: |name '[^']*' ?: |>': ))");
  static const std::regex function(R"(^[^.'"]*::[^ ]*\([^.]*\)( const)? (\[with [^\]]*\] )?)");
  static const std::regex aside(R"( ?in function '[^']*'| Summary: .*)");
  const std::string line = std::regex_replace(message.substr(0, kLongestMessage), blanks, " ");
  Innermost innermost{"", line};
  for (std::sregex_iterator match(line.begin(), line.end(), source), end; match != end; ++match) {
    if (!trimmed(match->suffix().str()).empty()) innermost = {match->str(), match->suffix().str()};
  }
  innermost.text =
      trimmed(std::regex_replace(std::regex_replace(innermost.text, preamble, ""), function, ""));
  innermost.text = trimmed(std::regex_replace(innermost.text, aside, ""));
  return innermost;
}

}  // namespace

std::string signature_of(const Failure& failure) {
  if (failure.kind == Failure::Kind::kTimeout) return failure.stage;
  if (failure.kind != Failure::Kind::kRefused && !failure.is_from_log)
    return failure.stage + " " + failure.message;
  static const std::regex word(R"([A-Za-z_][A-Za-z0-9_]*)");
  const Innermost innermost = innermost_of(failure.message);
  const std::string plain = lower_case(outside_brackets(innermost.text));
  std::string signature = (failure.is_from_log ? failure.stage : "") + innermost.source;
  size_t words = 0;
  for (std::sregex_iterator match(plain.begin(), plain.end(), word), end;
       match != end && words < kWordsInASignature; ++match) {
    const std::string text = match->str();
    const bool names_a_tensor = text.size() > 1 && text[1] == '_';
    if (names_a_tensor || text.find_first_of("0123456789") != std::string::npos ||
        case_words().contains(text))
      continue;
    signature += " " + text;
    ++words;
  }
  return signature;
}

std::string gist_of(const std::string& message) {
  std::string gist = innermost_of(message).text;
  if (gist.size() <= kLongestGist) return gist;
  return gist.substr(0, std::min(gist.rfind(' ', kLongestGist), kLongestGist)) + " ...";
}

}  // namespace opdiff
