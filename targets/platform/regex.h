#pragma once

#include <memory>
#include <string>
#include <vector>

namespace opdiff {

// A regular expression in ECMAScript syntax. It wraps std::regex, which takes several seconds to
// compile in every file that uses it. Matching recurses once for each character of a match, so
// callers must limit the length of untrusted text.
class Regex {
 public:
  struct Match {
    size_t begin;
    size_t end;
    std::vector<std::string> groups;  // the whole match, and then each group in parentheses
  };

  // Throws an Error if the pattern is malformed.
  explicit Regex(const std::string& pattern = "");

  // Every match in `text`, from left to right.
  [[nodiscard]] std::vector<Match> find_all(const std::string& text) const;
  [[nodiscard]] bool is_found_in(const std::string& text) const;
  [[nodiscard]] std::string replace_all(const std::string& text, const std::string& with) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace opdiff
