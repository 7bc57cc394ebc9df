#include "targets/platform/regex.h"

#include <regex>

#include "reference_ops/core/error.h"

namespace opdiff {

struct Regex::Compiled {
  std::regex regex;
};

Regex::Regex(const std::string& pattern) {
  try {
    compiled_ = std::make_shared<const Compiled>(Compiled{std::regex(pattern)});
  } catch (const std::regex_error& error) {
    fail("{}", error.what());
  }
}

std::vector<Regex::Match> Regex::find_all(const std::string& text) const {
  std::vector<Match> matches;
  for (std::sregex_iterator match(text.begin(), text.end(), compiled_->regex), end; match != end;
       ++match) {
    const auto begin = static_cast<size_t>(match->position());
    matches.push_back({begin, begin + static_cast<size_t>(match->length()),
                       std::vector<std::string>(match->begin(), match->end())});
  }
  return matches;
}

bool Regex::is_found_in(const std::string& text) const {
  return std::regex_search(text, compiled_->regex);
}

std::string Regex::replace_all(const std::string& text, const std::string& with) const {
  return std::regex_replace(text, compiled_->regex, with);
}

}  // namespace opdiff
