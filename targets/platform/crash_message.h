#pragma once

#include <string>

namespace opdiff {

// While it lives, a fatal signal first writes `text` to stderr, and then takes its usual course.
class CrashMessage {
 public:
  explicit CrashMessage(std::string text);
  CrashMessage(const CrashMessage&) = delete;
  CrashMessage& operator=(const CrashMessage&) = delete;
  ~CrashMessage();

 private:
  std::string text_;
};

}  // namespace opdiff
