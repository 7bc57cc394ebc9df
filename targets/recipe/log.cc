#include "targets/recipe/log.h"

#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// std::regex recurses once for each character of a match.
constexpr size_t kLongestLogLine = 2000;
constexpr size_t kLastLinesKept = 20;

// A Windows program ends its lines in CR LF, and a progress bar in CR.
Strings lines_of(std::string log) {
  std::ranges::replace(log, '\r', '\n');
  Strings lines;
  for (const std::string& line : split(log, '\n')) {
    if (!trimmed(line).empty()) lines.push_back(trimmed(line).substr(0, kLongestLogLine));
  }
  return lines;
}

std::string match_in(const Strings& lines, const std::regex& pattern, int64_t lines_after) {
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    std::smatch match;
    if (!std::regex_search(*line, match, pattern)) continue;
    Strings parts{match.str(match.size() > 1 ? 1 : 0)};
    parts.insert(parts.end(), line + 1,
                 line + 1 + std::clamp<int64_t>(lines_after, 0, lines.end() - line - 1));
    return join(parts, " ");
  }
  return "";
}

}  // namespace

std::optional<Failure> failure_in(const Completion& completion, const Recipe& recipe,
                                  const std::string& stage, Seconds patience) {
  using enum Failure::Kind;
  const Strings lines = lines_of(completion.log);
  const std::string last =
      join(std::span(lines).last(std::min(lines.size(), kLastLinesKept)), "\n");
  if (completion.timed_out)
    return Failure{kTimeout, stage, fmt::format("no end in {:g} s", patience.count()), last};
  const bool exited = completion.ending.empty() || completion.ending.starts_with("exit status");
  if (!exited) return Failure{kCrash, stage, completion.ending, last};
  for (const Recipe::Pattern& pattern : recipe.patterns) {
    const std::string message = match_in(lines, pattern.regex, recipe.lines_after_a_match);
    if (!message.empty()) return Failure{pattern.kind, stage, message, last, true};
  }
  if (completion.ending.empty()) return std::nullopt;
  return Failure{kRefused, stage, lines.empty() ? completion.ending : lines.back(), last, true};
}

std::string first_match(const std::string& log, const std::regex& pattern) {
  return match_in(lines_of(log), pattern, 0);
}

}  // namespace opdiff
