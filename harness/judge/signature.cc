#include "harness/judge/signature.h"

#include <cctype>
#include <regex>
#include <set>

#include "fuzz/spec/keys.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// std::regex recurses once for each character of a match.
constexpr size_t kLongestMessage = 3000;
constexpr size_t kLongestGist = 140;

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
    if (c == '(' || c == '[' || c == '{' || c == '<') depth += c == '<' ? 0 : 1;
    kept += depth == 0 ? c : ' ';
    if (c == ')' || c == ']' || c == '}') depth = std::max(depth - 1, 0);
  }
  return kept;
}

}  // namespace

std::string signature_of(const Failure& failure) {
  std::string signature = failure.stage;
  if (failure.kind == Failure::Kind::kCrash) return signature + " " + failure.message;
  static const std::regex word(R"([A-Za-z_][A-Za-z0-9_]*)");
  for (const std::string& line : split(failure.message.substr(0, kLongestMessage), '\n')) {
    const std::string plain = lower_case(outside_brackets(line));
    for (std::sregex_iterator match(plain.begin(), plain.end(), word), end; match != end; ++match) {
      const std::string text = match->str();
      const bool numbered = text.find_first_of("0123456789") != std::string::npos;
      if (!numbered && !case_words().contains(text)) signature += " " + text;
    }
  }
  return signature;
}

std::string gist_of(const std::string& message) {
  // Nested errors end with the innermost, and put its source and function in front of it.
  static const std::regex preamble(
      R"(^.*(\) (const )?(\[with [^\]]*\] )?(?=[A-Za-z])(?!const)(?=.*::)|was false\. |Status Message: |error: \(-?[0-9]+:[^)]*\) | : [A-Z_]+ : ))");
  static const std::regex source(
      R"(\S*/\S+\.(cc|cpp|h|hpp):[0-9]+:? ?(\S.*::\S*\([^)]*\)( const)? (\[with [^\]]*\] )?)?)");
  std::string last;
  for (const std::string& line : split(message.substr(0, kLongestMessage), '\n')) {
    const std::string text = trimmed(line.starts_with('>') ? line.substr(1) : line);
    if (text.size() > 10 || last.empty()) last = text;
  }
  std::string gist =
      trimmed(std::regex_replace(std::regex_replace(last, source, ""), preamble, ""));
  if (gist.empty()) gist = last;
  return gist.size() <= kLongestGist ? gist : gist.substr(0, kLongestGist - 3) + "...";
}

}  // namespace opdiff
