#include "harness/diagnose/signature.h"

#include <cctype>
#include <set>

#include "fuzz/case/stage_kind.h"
#include "harness/diagnose/memo.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/platform/regex.h"
#include "targets/setup/backend.h"

namespace opdiff {
namespace {

// Matching recurses once for each character, so a very long message could overflow the stack.
constexpr size_t kLongestMessage = 3000;
constexpr size_t kLongestGist = 120;
// A signature keeps only the first words, since later ones often describe the model.
constexpr size_t kWordsInASignature = 12;

// The words that a backend may quote from a case.
const std::set<std::string>& case_words() {
  static const std::set<std::string> words = [] {
    std::set<std::string> all{"float", "double", "half", "bf", "f", "i", "u", "boolean", "left",
                              "right", "s",      "x",    "y",  "w", "r", "b", "p"};
    for (const TypeInfo& type : all_types()) all.emplace(type.name);
    for (const StageKind& kind : all_stage_kinds()) {
      // Findings' ids depend on this set, so families beyond the core ones must not add to it.
      if (!kind.family.empty() && !contains(core_families(), kind.family)) continue;
      for (const Key& key : kind.keys) {
        for (const std::string_view choice : key.choices) all.insert(lower_case(choice));
      }
    }
    return all;
  }();
  return words;
}

// Removes the text in brackets and quotes, since backends print shapes, nodes and names there.
std::string outside_brackets(const std::string& line) {
  static const Regex quoted(R"('[^' ]*'|"[^" ]*"|`[^` ]*`)");
  std::string kept;
  int depth = 0;
  for (const char c : quoted.replace_all(line, " ")) {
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

// Joins one list of patterns from every backend.toml into alternatives. All of them apply to every
// message, since one target may wrap another's library, and a stored finding names no backend.
std::string patterns_of_all_backends(Strings Backend::*list) {
  Strings patterns;
  for (const Backend& backend : all_backends()) append(patterns, backend.*list);
  return join(patterns, "|");
}

// A nested error ends with its innermost message, which follows a source location and the name of
// a C++ function.
Innermost innermost_of(const std::string& message) {
  static const Regex blanks(R"(\s*\n>?\s*|\s\s+)");
  static const Regex source(R"([\w.-]+\.(cc|cpp|h|hpp|inl):[0-9]+:?)");
  static const Regex prefix("^.*(" + patterns_of_all_backends(&Backend::error_prefixes) + ")");
  static const Regex function(R"(^[^.'"]*::[^ ]*\([^.]*\)( const)? (\[with [^\]]*\] )?)");
  static const Regex noise(patterns_of_all_backends(&Backend::error_noise));
  const std::string line = blanks.replace_all(message.substr(0, kLongestMessage), " ");
  Innermost innermost{"", line};
  for (const Regex::Match& match : source.find_all(line)) {
    const std::string rest = line.substr(match.end);
    if (!trimmed(rest).empty()) innermost = {match.groups[0], rest};
  }
  innermost.text = trimmed(function.replace_all(prefix.replace_all(innermost.text, ""), ""));
  innermost.text = trimmed(noise.replace_all(innermost.text, ""));
  return innermost;
}

std::string signature_of_message(const Failure& failure) {
  static const Regex word(R"([A-Za-z_][A-Za-z0-9_]*)");
  const Innermost innermost = innermost_of(failure.message);
  const std::string plain = lower_case(outside_brackets(innermost.text));
  std::string signature = (failure.is_from_log ? failure.stage : "") + innermost.source;
  size_t words = 0;
  for (const Regex::Match& match : word.find_all(plain)) {
    const std::string& text = match.groups[0];
    const bool names_a_tensor = text.size() > 1 && text[1] == '_';
    if (names_a_tensor || text.find_first_of("0123456789") != std::string::npos ||
        case_words().contains(text))
      continue;
    signature += " " + text;
    if (++words == kWordsInASignature) break;
  }
  return signature;
}

}  // namespace

std::string signature_of(const Failure& failure) {
  if (failure.kind == Failure::Kind::kTimeout) return failure.stage;
  if (failure.kind != Failure::Kind::kRefused && !failure.is_from_log)
    return failure.stage + " " + failure.message;
  // Matching takes longer than a backend takes to refuse a case, and most messages come again.
  static Memo<std::string> signatures(1024);
  const std::string key = (failure.is_from_log ? failure.stage : "") + "\n" + failure.message;
  if (std::optional<std::string> known = signatures.find(key)) return std::move(*known);
  std::string signature = signature_of_message(failure);
  signatures.keep(key, signature);
  return signature;
}

bool are_from_damaged_memory(const std::vector<Failure>& crashes) {
  return std::ranges::any_of(crashes, [&](const Failure& crash) {
    return crash.stage == "unload" || signature_of(crash) != signature_of(crashes.front());
  });
}

std::string gist_of(const std::string& message) {
  std::string gist = innermost_of(message).text;
  if (gist.size() <= kLongestGist) return gist;
  return gist.substr(0, std::min(gist.rfind(' ', kLongestGist), kLongestGist)) + " ...";
}

}  // namespace opdiff
