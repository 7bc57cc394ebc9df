#include "targets/recipe/log.h"

#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

// Matching recurses once for each character, so a very long line could overflow the stack.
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

std::string match_in(const Strings& lines, const Regex& pattern, int64_t lines_after) {
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::vector<Regex::Match> matches = pattern.find_all(*line);
    if (matches.empty()) continue;
    const Strings& groups = matches[0].groups;
    Strings parts{groups[groups.size() > 1 ? 1 : 0]};
    parts.insert(parts.end(), line + 1,
                 line + 1 + std::clamp<int64_t>(lines_after, 0, lines.end() - line - 1));
    return join(parts, " ");
  }
  return "";
}

}  // namespace

void require_success(const Completion& completion, const Recipe& recipe, const Job::Step& step,
                     Seconds timeout) {
  using enum Failure::Kind;
  const std::string& stage = step.name;
  const Strings lines = lines_of(completion.log);
  const std::string last =
      join(std::span(lines).last(std::min(lines.size(), kLastLinesKept)), "\n");
  if (completion.timed_out)
    throw Failure{kTimeout, stage, fmt::format("no end in {:g} s", timeout.count()), last};
  if (is_signal_ending(completion.ending)) throw Failure{kCrash, stage, completion.ending, last};
  for (const Recipe::Pattern& pattern : recipe.patterns) {
    const std::string message = match_in(lines, pattern.regex, recipe.lines_after_a_match);
    if (message.empty()) continue;
    if (pattern.kind) throw Failure{*pattern.kind, stage, message, last, true};
    throw RecipeLimitation{
        fmt::format("the recipe's {} stage does not fit this program: {}", stage, message)};
  }
  if (!completion.ending.empty())
    throw Failure{kRefused, stage, lines.empty() ? completion.ending : lines.back(), last, true};
  for (const Recipe::Expectation& expected : step.expectations) {
    const auto matches = [&](const std::string& line) {
      return expected.line.regex.is_found_in(line);
    };
    if (std::ranges::any_of(lines, matches)) continue;
    if (expected.line.kind) throw Failure{*expected.line.kind, stage, expected.says, last, true};
    throw RecipeLimitation{fmt::format("at the {} stage, {}", stage, expected.says)};
  }
}

std::string first_match(const std::string& log, const Regex& pattern) {
  return match_in(lines_of(log), pattern, 0);
}

}  // namespace opdiff
