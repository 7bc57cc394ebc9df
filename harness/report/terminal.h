#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

// The summary of a run, for people.
std::string summary_text(const RunReport& run);
std::string counted(int64_t count, std::string_view noun);  // "1 case", "2 cases"

// With control characters made harmless: models and backends supply some of the text.
std::string printable(std::string text);

// On stderr: one line that rewrites itself on a terminal, and now and then a plain one in a pipe.
class Progress {
 public:
  explicit Progress(std::string target);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void update(const Results& results);
  void say(const std::string& line);

 private:
  void erase() const;

  std::string target_;
  bool on_terminal_;
  Seconds last_shown_{};
};

}  // namespace opdiff
