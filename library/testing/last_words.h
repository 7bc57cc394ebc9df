#pragma once

#include <string>

namespace opdiff {

// While it lives, a fatal signal first writes `text` to stderr, and then takes its usual course.
class LastWords {
 public:
  explicit LastWords(std::string text);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();

 private:
  std::string text_;
};

}  // namespace opdiff
